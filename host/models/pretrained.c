#include "host/models/pretrained.h"

#include "host/hub/encoder_files.h"
#include "host/hub/hub.h"
#include "host/models/file_digest.h"

#include <string.h>

enum { MAX_NAME = 128 };

void qed_encoder_pin_copy(qed_encoder_pin *to, const qed_encoder_pin *from)
{
    *to = (qed_encoder_pin){g_strdup(from->name), g_strdup(from->revision),
                            json_deep_copy(from->sha256)};
}

void qed_encoder_pin_clear(qed_encoder_pin *pin)
{
    g_free(pin->name);
    g_free(pin->revision);
    json_decref(pin->sha256);
    *pin = (qed_encoder_pin){0};
}

static bool check_file(qed_pretrained *p, const char *file, const char *path, const json_t *wanted,
                       GError **error)
{
    g_autofree char *digest = qed_file_digest(path, error);
    if (!digest)
        return false;
    json_object_set_new(p->pin.sha256, file, json_string(digest));
    if (!wanted || g_strcmp0(json_string_value(json_object_get(wanted, file)), digest) == 0)
        return true;
    g_autofree char *cure = p->pin.revision
                                ? g_strdup_printf("; 'qed pull %s --revision %s' mends it",
                                                  p->pin.name, p->pin.revision)
                                : g_strdup("");
    return qed_fail(error, QED_ERROR_MODEL,
                    "%s is damaged, or not the file that the model was made with%s", path, cure);
}

static bool open_file(qed_pretrained *p, const char *file, const char *path, GError **error)
{
    if (strcmp(file, QED_HUB_CONFIG) == 0)
        return qed_config_load(path, &p->config, error);
    if (strcmp(file, QED_HUB_VOCABULARY) == 0)
        return (p->tokenizer = qed_tokenizer_open(path, error)) != NULL;
    return qed_tensors_add_file(p->tensors, path, error);
}

static bool open_files(qed_pretrained *p, const qed_encoder_pin *wanted, GError **error)
{
    if (wanted->sha256 && g_path_is_absolute(wanted->name) &&
        !g_file_test(wanted->name, G_FILE_TEST_IS_DIR))
        return qed_fail(error, QED_ERROR_MODEL,
                        "the encoder folder %s is missing; if it has moved, correct the model's "
                        "manifest",
                        wanted->name);
    g_autofree char *folder = qed_hub_locate(wanted->name, wanted->revision, error);
    g_autoptr(GPtrArray) files = folder ? qed_hub_files(folder, error) : NULL;
    if (!files)
        return false;
    const bool is_local = strcmp(folder, wanted->name) == 0;
    p->pin.name = is_local ? g_canonicalize_filename(folder, NULL) : g_strdup(wanted->name);
    p->pin.revision = is_local ? NULL : g_path_get_basename(folder);
    p->pin.sha256 = json_object();
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(folder, files->pdata[i], NULL);
        if (!check_file(p, files->pdata[i], path, wanted->sha256, error) ||
            !open_file(p, files->pdata[i], path, error))
            return false;
    }
    if (qed_tokenizer_size(p->tokenizer) > (size_t)p->config.vocabulary)
        return qed_fail(error, QED_ERROR_MODEL, "%s: the tokenizer has %zu pieces, the encoder %d",
                        folder, qed_tokenizer_size(p->tokenizer), p->config.vocabulary);
    return true;
}

static const char *find_prefix(const qed_tensors *tensors)
{
    static const char *const prefixes[] = {"roberta.", "bert.", "encoder.model."};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *name = g_strconcat(prefixes[i], "embeddings.LayerNorm.weight", NULL);
        if (qed_tensors_shape(tensors, name).rows > 0)
            return prefixes[i];
    }
    return "";
}

static bool read_embedding(const qed_pretrained *p, const char *table, int rows, int row,
                           float *out, GError **error)
{
    char name[MAX_NAME];
    g_snprintf(name, sizeof name, "%sembeddings.%s_embeddings.weight", p->prefix, table);
    return qed_tensors_read_row(p->tensors, name, (qed_shape){rows, p->config.width}, row, out,
                                error);
}

static bool load_positions(qed_pretrained *p, GError **error)
{
    const qed_config *c = &p->config;
    g_autofree float *type = g_new(float, c->width);
    float *row = p->positions = g_new(float, (size_t)qed_config_max_length(c) * c->width);
    if (!read_embedding(p, "token_type", c->token_types, 0, type, error))
        return false;
    for (int at = 0; at < qed_config_max_length(c); at++, row += c->width) {
        if (!read_embedding(p, "position", c->positions, c->first_position + at, row, error))
            return false;
        for (int i = 0; i < c->width; i++)
            row[i] += type[i];
    }
    return true;
}

qed_pretrained *qed_pretrained_open(const qed_encoder_pin *wanted, GError **error)
{
    g_autoptr(qed_pretrained) p = g_new0(qed_pretrained, 1);
    p->tensors = qed_tensors_new();
    if (!open_files(p, wanted, error))
        return NULL;
    p->prefix = find_prefix(p->tensors);
    return load_positions(p, error) ? g_steal_pointer(&p) : NULL;
}

void qed_pretrained_free(qed_pretrained *pretrained)
{
    if (!pretrained)
        return;
    qed_encoder_pin_clear(&pretrained->pin);
    qed_tokenizer_free(pretrained->tokenizer);
    qed_tensors_free(pretrained->tensors);
    g_free(pretrained->positions);
    g_free(pretrained);
}

static void add_row(float *restrict to, const float *restrict row, int width)
{
    // Stepping by a constant lets the compiler vectorise this without a remainder loop.
    for (int at = 0; at < width; at += 16)
        for (int i = 0; i < 16; i++)
            to[at + i] += row[at + i];
}

bool qed_pretrained_word(const qed_pretrained *pretrained, int32_t id, float *out, GError **error)
{
    return read_embedding(pretrained, "word", pretrained->config.vocabulary, id, out, error);
}

bool qed_pretrained_embed(const qed_pretrained *pretrained, const int32_t *ids, int length,
                          float *out, GError **error)
{
    const qed_config *c = &pretrained->config;
    for (size_t at = 0; at < (size_t)length; at++) {
        if (!qed_pretrained_word(pretrained, ids[at], out + at * c->width, error))
            return false;
        add_row(out + at * c->width, pretrained->positions + at * c->width, c->width);
    }
    return true;
}

// Reads MODULE.weight and MODULE.bias.
static bool read_module(const qed_pretrained *p, const char *module, qed_shape shape,
                        float *weights, float *bias, GError **error)
{
    g_autofree char *weight_name = g_strconcat(p->prefix, module, ".weight", NULL);
    g_autofree char *bias_name = g_strconcat(p->prefix, module, ".bias", NULL);
    const qed_shape bias_shape = {1, shape.rows > 1 ? shape.rows : shape.columns};
    return (!weights || qed_tensors_read(p->tensors, weight_name, shape, weights, error)) &&
           (!bias || qed_tensors_read(p->tensors, bias_name, bias_shape, bias, error));
}

bool qed_pretrained_linear(const qed_pretrained *pretrained, int layer, qed_linear_role role,
                           float *weights, float *bias, GError **error)
{
    static const char *const modules[QED_LINEARS][3] = {
        [QED_QKV] = {"attention.self.query", "attention.self.key", "attention.self.value"},
        [QED_ATTENDED] = {"attention.output.dense"},
        [QED_UP] = {"intermediate.dense"},
        [QED_DOWN] = {"output.dense"},
    };
    const int parts = role == QED_QKV ? 3 : 1;
    const qed_shape shape = {qed_config_outputs(&pretrained->config, role) / parts,
                             qed_config_inputs(&pretrained->config, role)};
    for (int part = 0; part < parts; part++) {
        char module[MAX_NAME];
        g_snprintf(module, sizeof module, "encoder.layer.%d.%s", layer, modules[role][part]);
        const size_t row = part * shape.rows;
        if (!read_module(pretrained, module, shape, weights ? weights + row * shape.columns : NULL,
                         bias ? bias + row : NULL, error))
            return false;
    }
    return true;
}

bool qed_pretrained_norm(const qed_pretrained *pretrained, int norm, float *affine, GError **error)
{
    char module[MAX_NAME] = "embeddings.LayerNorm";
    if (norm > 0)
        g_snprintf(module, sizeof module, "encoder.layer.%d.%soutput.LayerNorm", (norm - 1) / 2,
                   norm % 2 ? "attention." : "");
    const size_t width = (size_t)pretrained->config.width;
    return read_module(pretrained, module, (qed_shape){1, width}, affine, affine + width, error);
}
