// A published encoder as it lies on disk: config, tokenizer and weights, by their published names.
#pragma once

#include "host/base/json.h"
#include "host/models/config.h"
#include "host/models/tensors.h"
#include "host/text/tokenizer.h"

// Which encoder, and once opened, exactly which files.
typedef struct {
    char *name;     // on the hub, or a folder
    char *revision; // NULL for a folder
    json_t *sha256; // by file name; NULL accepts any
} qed_encoder_pin;

void qed_encoder_pin_copy(qed_encoder_pin *to, const qed_encoder_pin *from);
void qed_encoder_pin_clear(qed_encoder_pin *pin);

typedef struct {
    qed_encoder_pin pin;
    qed_config config;
    qed_tokenizer *tokenizer;
    qed_tensors *tensors;
    const char *prefix; // of the tensors' names
    float *positions;   // [max length][width], with the token type's row added
} qed_pretrained;

qed_pretrained *qed_pretrained_open(const qed_encoder_pin *wanted, GError **error);
void qed_pretrained_free(qed_pretrained *pretrained);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_pretrained, qed_pretrained_free)

// out[width] = one row of the word embeddings.
bool qed_pretrained_word(const qed_pretrained *pretrained, int32_t id, float *out, GError **error);
// out[length][width] = the embeddings of one sequence, before the first norm.
bool qed_pretrained_embed(const qed_pretrained *pretrained, const int32_t *ids, int length,
                          float *out, GError **error);

// Reads weights[outputs][inputs] and bias[outputs]; either may be NULL.
bool qed_pretrained_linear(const qed_pretrained *pretrained, int layer, qed_linear_role role,
                           float *weights, float *bias, GError **error);
// Reads gain[width], then bias[width].
bool qed_pretrained_norm(const qed_pretrained *pretrained, int norm, float *affine, GError **error);
