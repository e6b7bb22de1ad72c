#include "host/models/encoder.h"

#include "host/models/packing.h"

struct qed_encoder {
    qed_config config;
    qed_device *device;
    qed_layer_range range;
    qed_linear (*linears)[QED_LINEARS]; // by layer
    qed_norm *norms;
    float *layer_mix;
    qed_buffer *narrow, *wide, *qkv; // operands of either width, and attention's input
    qed_encoder_watch *watch;
    void *watch_context;
};

static bool load_norm(qed_encoder *encoder, const qed_weights *weights, qed_backend *backend,
                      int index, GError **error)
{
    const qed_config *config = &encoder->config;
    g_autofree float *affine = g_new(float, 2 * (size_t)config->width);
    if (!qed_weights_norm(weights, index, affine, error))
        return false;
    qed_buffer *parameters =
        qed_buffer_copy(backend->device, affine, sizeof(float[2]) * config->width);
    encoder->norms[index] = (qed_norm){backend, config->width, config->epsilon, parameters};
    return true;
}

static bool load_layer(qed_encoder *encoder, const qed_weights *weights, qed_backend *backend,
                       int layer, GError **error)
{
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++) {
        encoder->linears[layer][role] = qed_linear_for(&encoder->config, backend, role);
        if (!qed_load_linear(weights, layer, role, &encoder->linears[layer][role], error))
            return false;
    }
    return (layer > 0 || load_norm(encoder, weights, backend, 0, error)) &&
           load_norm(encoder, weights, backend, 2 * layer + 1, error) &&
           load_norm(encoder, weights, backend, 2 * layer + 2, error);
}

static bool allocate_scratch(qed_encoder *encoder, qed_backend *backend, int capacity,
                             GError **error)
{
    const qed_linear qkv = qed_linear_for(&encoder->config, backend, QED_QKV);
    const qed_linear down = qed_linear_for(&encoder->config, backend, QED_DOWN);
    const size_t narrow = qed_operand_size(&qkv, capacity),
                 wide = qed_operand_size(&down, capacity);
    const size_t panels = qed_panels_size(&qkv, capacity);
    uint64_t needed =
        narrow + wide + 2 * panels; // the batch's own matrices take about as much again
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++) {
        const qed_linear linear = qed_linear_for(&encoder->config, backend, role);
        needed += qed_linear_packed_size(&linear) * (encoder->range.end - encoder->range.first);
    }
    if (!qed_check_fit(encoder->device, needed,
                       "a smaller --precision or another --device may hold it", error))
        return false;
    encoder->narrow = qed_buffer_new(encoder->device, narrow);
    encoder->wide = qed_buffer_new(encoder->device, wide);
    encoder->qkv = qed_buffer_new(encoder->device, panels);
    return true;
}

qed_encoder *qed_encoder_new(const qed_weights *weights, qed_backend *backend,
                             qed_layer_range range, const float *layer_mix, int capacity,
                             GError **error)
{
    const qed_config *config = &weights->pretrained->config;
    g_autoptr(qed_encoder) encoder = g_new(qed_encoder, 1);
    *encoder = (qed_encoder){
        .config = *config,
        .device = backend->device,
        .range = range,
        .linears = g_malloc0_n(config->layers, sizeof *encoder->linears),
        .norms = g_new0(qed_norm, qed_config_norms(config)),
        .layer_mix = g_memdup2(layer_mix, sizeof(float) * (config->layers + 1)),
    };
    if (!allocate_scratch(encoder, backend, capacity, error))
        return NULL;
    for (int layer = range.first; layer < range.end; layer++)
        if (!load_layer(encoder, weights, backend, layer, error))
            return NULL;
    return qed_device_wait(encoder->device, error) ? g_steal_pointer(&encoder) : NULL;
}

void qed_encoder_free(qed_encoder *encoder)
{
    if (!encoder)
        return;
    for (int layer = 0; layer < encoder->config.layers; layer++)
        for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
            qed_buffer_free(encoder->linears[layer][role].packed);
    for (int norm = 0; norm < qed_config_norms(&encoder->config); norm++)
        qed_buffer_free(encoder->norms[norm].affine);
    qed_buffer_free(encoder->narrow);
    qed_buffer_free(encoder->wide);
    qed_buffer_free(encoder->qkv);
    g_free(encoder->linears);
    g_free(encoder->norms);
    g_free(encoder->layer_mix);
    g_free(encoder);
}

void qed_encoder_set_watch(qed_encoder *encoder, qed_encoder_watch *watch, void *context)
{
    encoder->watch = watch;
    encoder->watch_context = context;
}

// Where a linear layer's input goes. Past the end of the range, nowhere.
static qed_operand input_of(const qed_encoder *encoder, int layer, qed_linear_role role)
{
    if (layer == encoder->range.end)
        return (qed_operand){0};
    return (qed_operand){&encoder->linears[layer][role],
                         role == QED_DOWN ? encoder->wide : encoder->narrow};
}

// The same, once it has been written.
static qed_operand ready(const qed_encoder *encoder, int layer, qed_linear_role role, int rows)
{
    const qed_operand input = input_of(encoder, layer, role);
    if (encoder->watch)
        encoder->watch(encoder->watch_context, layer, role, input.rows, rows);
    return input;
}

static void run_layer(const qed_encoder *e, int layer, const qed_batch *batch, qed_buffer *mix)
{
    const int rows = batch->rows, head_width = e->config.width / e->config.heads;
    const qed_norm *norms = &e->norms[2 * layer + 1];

    qed_linear_panels(ready(e, layer, QED_QKV, rows), rows, e->qkv);
    qed_attention(e->qkv, &batch->sequences, head_width, input_of(e, layer, QED_ATTENDED));
    qed_linear_add(ready(e, layer, QED_ATTENDED, rows), rows, batch->hidden);
    qed_layer_norm(&norms[0], batch->hidden, rows, (qed_mix){0}, input_of(e, layer, QED_UP));

    qed_linear_gelu(ready(e, layer, QED_UP, rows), rows, input_of(e, layer, QED_DOWN));
    qed_linear_add(ready(e, layer, QED_DOWN, rows), rows, batch->hidden);
    qed_layer_norm(&norms[1], batch->hidden, rows, (qed_mix){mix, e->layer_mix[layer + 1]},
                   input_of(e, layer + 1, QED_QKV));
}

void qed_encoder_run(qed_encoder *encoder, const qed_batch *batch, qed_buffer *mix)
{
    const qed_operand entrance = input_of(encoder, encoder->range.first, QED_QKV);
    if (encoder->range.first == 0) {
        qed_buffer_zero(encoder->device, mix, sizeof(float) * batch->rows * batch->width);
        qed_layer_norm(&encoder->norms[0], batch->hidden, batch->rows,
                       (qed_mix){mix, encoder->layer_mix[0]}, entrance);
    } else {
        qed_to_operand(batch->hidden, batch->rows, entrance);
    }
    for (int layer = encoder->range.first; layer < encoder->range.end; layer++)
        run_layer(encoder, layer, batch, mix);
}
