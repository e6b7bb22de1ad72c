#include "host/synth/lm_head.h"

#include "device/ops/dense.h"
#include "device/ops/elements.h"
#include "device/ops/rows.h"
#include "host/models/model.h"

struct qed_lm_head {
    qed_device *device;
    qed_linear dense, decoder;
    qed_norm norm;
};

bool qed_check_lm_head(const qed_pretrained *pretrained, GError **error)
{
    return qed_tensors_shape(pretrained->tensors, "lm_head.dense.weight").rows > 0 ||
           qed_fail(error, QED_ERROR_MODEL,
                    "the encoder %s has no masked-language head to sample from; %s has one",
                    pretrained->pin.name, QED_DEFAULT_ENCODER);
}

static bool read_vector(const qed_pretrained *from, const char *name, int length, float *values,
                        GError **error)
{
    return qed_tensors_read(from->tensors, name, (qed_shape){1, length}, values, error);
}

static bool load_dense(qed_linear *dense, const qed_pretrained *from, GError **error)
{
    const qed_shape shape = {dense->outputs, dense->inputs};
    g_autofree float *weights = g_new(float, shape.rows *shape.columns);
    g_autofree float *bias = g_new(float, shape.rows);
    if (!qed_tensors_read(from->tensors, "lm_head.dense.weight", shape, weights, error) ||
        !read_vector(from, "lm_head.dense.bias", dense->outputs, bias, error))
        return false;
    qed_linear_pack(dense, weights, bias, NULL);
    return true;
}

static bool load_norm(qed_norm *norm, const qed_pretrained *from, GError **error)
{
    const int width = norm->width;
    g_autofree float *affine = g_new(float, 2 * (size_t)width);
    if (!read_vector(from, "lm_head.layer_norm.weight", width, affine, error) ||
        !read_vector(from, "lm_head.layer_norm.bias", width, affine + width, error))
        return false;
    norm->affine = qed_buffer_copy(norm->backend->device, affine, sizeof(float[2]) * width);
    return true;
}

// The decoder's weights are the word embeddings.
static bool load_decoder(qed_linear *decoder, const qed_pretrained *from, const GArray *ids,
                         GError **error)
{
    g_autofree float *all_biases = g_new(float, from->config.vocabulary);
    g_autofree float *weights = g_new0(float, (size_t)decoder->outputs * decoder->inputs);
    g_autofree float *bias = g_new0(float, decoder->outputs);
    if (!read_vector(from, "lm_head.bias", from->config.vocabulary, all_biases, error))
        return false;
    for (size_t i = 0; i < ids->len; i++) {
        const int32_t id = g_array_index(ids, int32_t, i);
        if (!qed_pretrained_word(from, id, weights + i * decoder->inputs, error))
            return false;
        bias[i] = all_biases[id];
    }
    qed_linear_pack(decoder, weights, bias, NULL);
    return true;
}

qed_lm_head *qed_lm_head_new(const qed_pretrained *pretrained, qed_backend *backend,
                             const GArray *ids, GError **error)
{
    const int width = pretrained->config.width;
    const int padded = qed_round_up((int)ids->len, QED_WIDTH_STEP);
    g_autoptr(qed_lm_head) head = g_new(qed_lm_head, 1);
    *head = (qed_lm_head){
        .device = backend->device,
        .dense = {backend, .outputs = width, .inputs = width},
        .norm = {backend, width, .epsilon = pretrained->config.epsilon},
        .decoder = {backend, .outputs = padded, .inputs = width},
    };
    const bool loaded = load_dense(&head->dense, pretrained, error) &&
                        load_norm(&head->norm, pretrained, error) &&
                        load_decoder(&head->decoder, pretrained, ids, error) &&
                        qed_device_wait(head->device, error);
    return loaded ? g_steal_pointer(&head) : NULL;
}

void qed_lm_head_free(qed_lm_head *head)
{
    if (!head)
        return;
    qed_buffer_free(head->dense.packed);
    qed_buffer_free(head->norm.affine);
    qed_buffer_free(head->decoder.packed);
    g_free(head);
}

size_t qed_lm_head_stride(const qed_lm_head *head)
{
    return (size_t)head->decoder.outputs;
}

// Pools ranges of one row each.
static void gather(qed_extent extent, qed_buffer *states, const GArray *rows, qed_buffer *out)
{
    g_autofree int32_t *bounds = g_new(int32_t, 2 * (size_t)rows->len);
    for (size_t i = 0; i < rows->len; i++) {
        bounds[2 * i] = g_array_index(rows, int32_t, i);
        bounds[2 * i + 1] = bounds[2 * i] + 1;
    }
    g_autoptr(qed_buffer) ranges =
        qed_buffer_copy(extent.device, bounds, sizeof(int32_t[2]) * rows->len);
    qed_pool(extent.device, states, extent.width, ranges, extent.rows, out);
}

float *qed_lm_head_run(const qed_lm_head *head, qed_buffer *states, const GArray *rows,
                       GError **error)
{
    qed_device *device = head->device;
    const int count = (int)rows->len;
    const qed_extent extent = {device, count, head->norm.width};
    g_autoptr(qed_buffer) x = qed_buffer_new(device, qed_padded_size(count, extent.width));
    g_autoptr(qed_buffer) y = qed_buffer_new(device, qed_padded_size(count, extent.width));
    g_autoptr(qed_buffer) operand = qed_buffer_new(device, qed_operand_size(&head->dense, count));
    g_autoptr(qed_buffer) out =
        qed_buffer_new(device, qed_padded_size(count, head->decoder.outputs));
    const qed_operand to_dense = {&head->dense, operand}, to_decoder = {&head->decoder, operand};

    gather(extent, states, rows, x);
    qed_to_operand(x, count, to_dense);
    qed_linear_run(to_dense, (qed_low_rank){0}, count, QED_SET_ROWS, y);
    qed_gelu_and_slope(extent, y, x);
    qed_layer_norm(&head->norm, x, count, (qed_mix){0}, to_decoder);
    qed_linear_run(to_decoder, (qed_low_rank){0}, count, QED_SET_ROWS, out);

    const size_t size = sizeof(float) * count * head->decoder.outputs;
    g_autofree float *logits = g_malloc(size);
    qed_buffer_read(device, out, logits, size);
    return qed_device_wait(device, error) ? g_steal_pointer(&logits) : NULL;
}
