// The shape of an XLM-R-style encoder, from its config.json.
#pragma once

#include "device/ops/layer.h"
#include "host/base/error.h"

typedef struct {
    int layers, width, heads, inner_width;
    int vocabulary, positions, token_types;
    int first_position; // the row of the position table that the first token takes
    float epsilon;
} qed_config;

bool qed_config_load(const char *path, qed_config *config, GError **error);

// The longest sequence, in tokens.
static inline int qed_config_max_length(const qed_config *config)
{
    return MIN(config->positions - config->first_position, 512);
}

int qed_config_outputs(const qed_config *config, qed_linear_role role);
int qed_config_inputs(const qed_config *config, qed_linear_role role);

// Norm 0 follows the embeddings; then each layer has two.
static inline int qed_config_norms(const qed_config *config)
{
    return 2 * config->layers + 1;
}
