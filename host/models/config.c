#include "host/models/config.h"

#include "host/base/json.h"

#include <string.h>

enum { MAX_LAYERS = 256, MAX_WIDTH = 32768, MAX_HEAD_WIDTH = 256, MIN_LENGTH = 16 };

static bool within(int value, int most)
{
    return value > 0 && value <= most;
}

static bool check_sizes(const char *path, const qed_config *c, GError **error)
{
    if (!within(c->layers, MAX_LAYERS) || !within(c->width, MAX_WIDTH) ||
        !within(c->inner_width, MAX_WIDTH) || !within(c->heads, c->width) || c->vocabulary <= 0 ||
        !within(c->token_types, MAX_WIDTH) || !within(c->positions, MAX_WIDTH) ||
        c->first_position < 0 || qed_config_max_length(c) < MIN_LENGTH || !(c->epsilon > 0))
        return qed_fail(error, QED_ERROR_MODEL, "%s: a size is out of range", path);
    if (c->width % QED_WIDTH_STEP != 0 || c->inner_width % QED_WIDTH_STEP != 0 ||
        c->width % (c->heads * QED_HEAD_STEP) != 0 || c->width / c->heads > MAX_HEAD_WIDTH)
        return qed_fail(error, QED_ERROR_MODEL,
                        "%s: qed needs hidden_size and intermediate_size to be multiples of %d, "
                        "and a head's width a multiple of %d up to %d",
                        path, QED_WIDTH_STEP, QED_HEAD_STEP, MAX_HEAD_WIDTH);
    return true;
}

bool qed_config_load(const char *path, qed_config *config, GError **error)
{
    g_autoptr(json_t) root = qed_json_load(path, error);
    if (!root)
        return false;
    const char *type = json_string_value(json_object_get(root, "model_type"));
    const bool is_bert = g_strcmp0(type, "bert") == 0;
    if (!is_bert && g_strcmp0(type, "xlm-roberta") != 0)
        return qed_fail(error, QED_ERROR_MODEL,
                        "%s: model_type is '%s', but qed runs 'xlm-roberta' and 'bert'", path,
                        type ? type : "");

    // The defaults are those of the transformers library.
    const char *activation = "gelu", *positions = "absolute";
    double epsilon = 1e-12;
    int pad = 1;
    *config = (qed_config){.token_types = 2};
    json_error_t cause;
    if (json_unpack_ex(root, &cause, 0, "{s:i, s:i, s:i, s:i, s:i, s:i, s?i, s?i, s?F, s?s, s?s}",
                       "num_hidden_layers", &config->layers, "hidden_size", &config->width,
                       "num_attention_heads", &config->heads, "intermediate_size",
                       &config->inner_width, "vocab_size", &config->vocabulary,
                       "max_position_embeddings", &config->positions, "type_vocab_size",
                       &config->token_types, "pad_token_id", &pad, "layer_norm_eps", &epsilon,
                       "hidden_act", &activation, "position_embedding_type", &positions) != 0)
        return qed_fail(error, QED_ERROR_MODEL, "%s: %s", path, cause.text);
    if (strcmp(activation, "gelu") != 0 || strcmp(positions, "absolute") != 0)
        return qed_fail(error, QED_ERROR_MODEL,
                        "%s: qed runs hidden_act 'gelu' with position_embedding_type 'absolute', "
                        "not '%s' with '%s'",
                        path, activation, positions);
    config->epsilon = (float)epsilon;
    config->first_position = is_bert ? 0 : MIN(pad, MAX_WIDTH) + 1;
    return check_sizes(path, config, error);
}

int qed_config_outputs(const qed_config *config, qed_linear_role role)
{
    return role == QED_QKV  ? 3 * config->width
           : role == QED_UP ? config->inner_width
                            : config->width;
}

int qed_config_inputs(const qed_config *config, qed_linear_role role)
{
    return role == QED_DOWN ? config->inner_width : config->width;
}
