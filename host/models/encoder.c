#include "host/models/encoder.h"

#include "host/models/packing.h"

struct qed_encoder {
    qed_device *device;
    qed_layer_range range;
    qed_norm embedding_norm;
    qed_layer *layers; // up to the range's end; those before it have no weights
    float *layer_mix;
    qed_layer_room room;
    qed_encoder_watch *watch;
    void *watch_context;
};

static qed_layer empty_layer(const qed_config *config, qed_backend *backend)
{
    const qed_norm norm = {backend, config->width, config->epsilon, NULL, 0};
    qed_layer layer = {.norms = {norm, norm}, .head_width = config->width / config->heads};
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
        layer.linears[role] = qed_linear_for(config, backend, role);
    return layer;
}

static bool load_norm(const qed_weights *weights, int index, qed_norm *norm, GError **error)
{
    g_autofree float *affine = g_new(float, 2 * (size_t)norm->width);
    if (!qed_weights_norm(weights, index, affine, error))
        return false;
    norm->affine = qed_buffer_copy(norm->backend->device, affine, sizeof(float[2]) * norm->width);
    return true;
}

static bool load_layer(const qed_weights *weights, int index, qed_layer *layer, GError **error)
{
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
        if (!qed_load_linear(weights, index, role, &layer->linears[role], error))
            return false;
    return load_norm(weights, 2 * index + 1, &layer->norms[0], error) &&
           load_norm(weights, 2 * index + 2, &layer->norms[1], error);
}

static uint64_t memory_needed(const qed_layer *like, qed_layer_range range, int capacity)
{
    // The batch's own matrices take about as much again as the layers' room.
    uint64_t needed = 2 * qed_layer_room_size(like, capacity);
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
        needed += qed_linear_packed_size(&like->linears[role]) * (range.end - range.first);
    return needed;
}

qed_encoder *qed_encoder_new(const qed_weights *weights, qed_backend *backend,
                             qed_layer_range range, const float *layer_mix, int capacity,
                             GError **error)
{
    const qed_layer like = empty_layer(&weights->pretrained->config, backend);
    if (!qed_check_fit(backend->device, memory_needed(&like, range, capacity),
                       "a smaller --precision or another --device may hold it", error))
        return NULL;
    g_autoptr(qed_encoder) encoder = g_new(qed_encoder, 1);
    *encoder = (qed_encoder){
        .device = backend->device,
        .range = range,
        .embedding_norm = like.norms[0],
        .layers = g_new0(qed_layer, range.end),
        .layer_mix = g_memdup2(layer_mix, sizeof(float) * (range.end + 1)),
        .room = qed_layer_room_new(&like, capacity),
    };
    if (range.first == 0 && !load_norm(weights, 0, &encoder->embedding_norm, error))
        return NULL;
    for (int index = range.first; index < range.end; index++) {
        encoder->layers[index] = like;
        if (!load_layer(weights, index, &encoder->layers[index], error))
            return NULL;
    }
    return qed_device_wait(encoder->device, error) ? g_steal_pointer(&encoder) : NULL;
}

void qed_encoder_free(qed_encoder *encoder)
{
    if (!encoder)
        return;
    for (int index = 0; index < encoder->range.end; index++)
        qed_layer_clear(&encoder->layers[index]);
    qed_buffer_free(encoder->embedding_norm.affine);
    qed_layer_room_clear(&encoder->room);
    g_free(encoder->layers);
    g_free(encoder->layer_mix);
    g_free(encoder);
}

static void pass_on(void *context, const qed_layer *layer, qed_linear_role role, qed_buffer *input,
                    int rows)
{
    const qed_encoder *encoder = context;
    encoder->watch(encoder->watch_context, (int)(layer - encoder->layers), role, input, rows);
}

void qed_encoder_set_watch(qed_encoder *encoder, qed_encoder_watch *watch, void *context)
{
    encoder->watch = watch;
    encoder->watch_context = context;
    encoder->room.watch = pass_on;
    encoder->room.context = encoder;
}

void qed_encoder_run(qed_encoder *encoder, const qed_batch *batch, qed_buffer *mix)
{
    const qed_layer_range range = encoder->range;
    const qed_operand entrance = qed_layer_entrance(&encoder->layers[range.first], &encoder->room);
    if (range.first == 0) {
        qed_buffer_zero(encoder->device, mix, sizeof(float) * batch->rows * batch->width);
        qed_layer_norm(&encoder->embedding_norm, batch->hidden, batch->rows,
                       (qed_mix){mix, encoder->layer_mix[0]}, entrance);
    } else {
        qed_to_operand(batch->hidden, batch->rows, entrance);
    }
    for (int i = range.first; i < range.end; i++)
        qed_layer_run(&encoder->layers[i], i + 1 < range.end ? &encoder->layers[i + 1] : NULL,
                      &encoder->room, &batch->sequences, batch->hidden,
                      (qed_mix){mix, encoder->layer_mix[i + 1]});
}
