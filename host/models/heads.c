#include "host/models/heads.h"

static const struct {
    const char *weight, *bias;
    qed_storage storage;
} tensor_names[QED_HEAD_LAYERS] = {
    {"head.tags.weight", "head.tags.bias", QED_STORE_F32},
    {"head.hidden.weight", "head.hidden.bias", QED_STORE_F16},
    {"head.hter.weight", "head.hter.bias", QED_STORE_F32},
};

qed_heads *qed_heads_new(qed_device *device, int width, int capacity)
{
    const int windows = qed_most_windows(capacity);
    const int outputs[QED_HEAD_LAYERS] = {QED_TAG_KINDS, width, 1};
    const int rows[QED_HEAD_LAYERS] = {capacity, windows, windows};
    qed_heads *heads = g_new(qed_heads, 1);
    heads->pooled = qed_buffer_new(device, sizeof(float) * windows * width);
    for (int i = 0; i < QED_HEAD_LAYERS; i++) {
        qed_dense *layer = &heads->layers[i];
        *layer = (qed_dense){device, outputs[i], width, i == QED_HEAD_HIDDEN, NULL};
        layer->parameters =
            qed_buffer_new(device, sizeof(float) * qed_dense_parameter_count(layer));
        heads->outputs[i] = qed_buffer_new(device, sizeof(float) * rows[i] * outputs[i]);
    }
    return heads;
}

void qed_heads_free(qed_heads *heads)
{
    if (!heads)
        return;
    qed_buffer_free(heads->pooled);
    for (int i = 0; i < QED_HEAD_LAYERS; i++) {
        qed_buffer_free(heads->layers[i].parameters);
        qed_buffer_free(heads->outputs[i]);
    }
    g_free(heads);
}

bool qed_head_read(const qed_heads *heads, qed_head_layer layer, const qed_tensors *tensors,
                   float *parameters, GError **error)
{
    const size_t n = heads->layers[layer].outputs, k = heads->layers[layer].inputs;
    return qed_tensors_read(tensors, tensor_names[layer].weight, (qed_shape){n, k}, parameters,
                            error) &&
           qed_tensors_read(tensors, tensor_names[layer].bias, (qed_shape){1, n},
                            parameters + n * k, error);
}

void qed_head_put(const qed_heads *heads, qed_head_layer layer, const float *parameters,
                  qed_tensors *tensors)
{
    const size_t n = heads->layers[layer].outputs, k = heads->layers[layer].inputs;
    qed_tensors_put(tensors, tensor_names[layer].weight, (qed_shape){n, k}, parameters,
                    tensor_names[layer].storage);
    qed_tensors_put(tensors, tensor_names[layer].bias, (qed_shape){1, n}, parameters + n * k,
                    QED_STORE_F32);
}

const char *qed_head_tensor_name(qed_head_layer layer, bool is_bias)
{
    return is_bias ? tensor_names[layer].bias : tensor_names[layer].weight;
}

bool qed_has_heads(const qed_tensors *tensors)
{
    return qed_tensors_shape(tensors, tensor_names[QED_HEAD_TAGS].weight).rows > 0;
}

bool qed_heads_load(qed_heads *heads, const qed_tensors *tensors, GError **error)
{
    for (qed_head_layer i = QED_HEAD_TAGS; i < QED_HEAD_LAYERS; i++) {
        const qed_dense *layer = &heads->layers[i];
        const size_t size = sizeof(float) * qed_dense_parameter_count(layer);
        g_autofree float *parameters = g_malloc(size);
        if (!qed_head_read(heads, i, tensors, parameters, error))
            return false;
        qed_buffer_write(layer->device, layer->parameters, parameters, size);
        if (!qed_device_wait(layer->device, error))
            return false;
    }
    return true;
}

void qed_heads_run(qed_heads *heads, qed_buffer *states, qed_batch *batch)
{
    const qed_dense *layers = heads->layers;
    qed_buffer *const *out = heads->outputs;
    qed_dense_forward(&layers[QED_HEAD_TAGS], states, batch->rows, out[QED_HEAD_TAGS]);
    qed_pool(batch->device, states, batch->width, batch->pooled_rows, batch->count, heads->pooled);
    qed_dense_forward(&layers[QED_HEAD_HIDDEN], heads->pooled, batch->count, out[QED_HEAD_HIDDEN]);
    qed_dense_forward(&layers[QED_HEAD_HTER], out[QED_HEAD_HIDDEN], batch->count,
                      out[QED_HEAD_HTER]);

    qed_buffer_read(batch->device, out[QED_HEAD_TAGS], batch->tag_logits,
                    sizeof(float[QED_TAG_KINDS]) * batch->rows);
    qed_buffer_read(batch->device, out[QED_HEAD_HTER], batch->hter, sizeof(float) * batch->count);
}
