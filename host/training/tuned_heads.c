#include "host/training/tuned_heads.h"

#include "device/random.h"

struct qed_tuned_heads {
    qed_device *device;
    qed_heads *heads;
    qed_parameter *trained[QED_HEAD_LAYERS];
    float *standardiser;
    qed_buffer *affine; // the same, on the device
    qed_buffer *d_outputs[QED_HEAD_LAYERS], *d_pooled;
};

// Turns a layer on standardised states into the same layer on raw ones, or back.
static void fold(const qed_tuned_heads *h, qed_head_layer index, float *values, bool into_raw)
{
    const qed_dense *layer = &h->heads->layers[index];
    const float *gain = h->standardiser, *shift = gain + layer->inputs;
    float *bias = values + (size_t)layer->outputs * layer->inputs;
    for (int output = 0; output < layer->outputs && index != QED_HEAD_HTER; output++) {
        double moved = 0;
        for (int i = 0; i < layer->inputs; i++, values++) {
            const float standard = into_raw ? *values : *values / gain[i];
            moved += standard * shift[i];
            *values = into_raw ? standard * gain[i] : standard;
        }
        bias[output] += (float)(into_raw ? moved : -moved);
    }
}

static float *fresh_layer(const qed_dense *layer, qed_head_layer index, const qed_head_setup *setup)
{
    const float spread = index == QED_HEAD_HIDDEN ? 1 / sqrtf((float)layer->inputs) : 0;
    float *values = qed_random_floats(setup->random, qed_dense_parameter_count(layer), 0, spread);
    float *bias = values + (size_t)layer->outputs * layer->inputs;
    for (int kind = 0; kind < QED_TAG_KINDS && index == QED_HEAD_TAGS; kind++) {
        const double share =
            isnan(setup->means[kind]) ? 0.2 : CLAMP(setup->means[kind], 0.01, 0.99);
        bias[kind] = (float)log(share / (1 - share));
    }
    if (index == QED_HEAD_HTER && !isnan(setup->means[QED_HTER]))
        bias[0] = (float)setup->means[QED_HTER];
    return values;
}

static bool init_layer(qed_tuned_heads *h, qed_head_layer index, qed_parameters *parameters,
                       const qed_head_setup *setup, GError **error)
{
    qed_dense *layer = &h->heads->layers[index];
    g_autofree float *values = fresh_layer(layer, index, setup);
    if (qed_has_heads(setup->start)) {
        if (!qed_head_read(h->heads, index, setup->start, values, error))
            return false;
        fold(h, index, values, false);
    }
    g_autofree char *name = g_strdup_printf("head.%d", index);
    // The hidden layer's many weights all push on one number, so each must move less.
    const float rate = index == QED_HEAD_HIDDEN ? setup->rate / 4 : setup->rate;
    qed_parameter *trained = h->trained[index] = qed_parameters_add(
        parameters, name, (qed_shape){1, qed_dense_parameter_count(layer)}, values, rate);
    trained->adam.penalised = layer->outputs * layer->inputs;
    trained->adam.penalty = setup->penalty;
    qed_buffer_free(layer->parameters);
    layer->parameters = qed_buffer_ref(trained->adam.values);
    return true;
}

qed_tuned_heads *qed_tuned_heads_new(qed_parameters *parameters, int width, int capacity,
                                     const qed_head_setup *setup, GError **error)
{
    qed_device *device = parameters->device;
    const size_t pooled = sizeof(float) * qed_most_windows(capacity) * width;
    const size_t sizes[QED_HEAD_LAYERS] = {sizeof(float[QED_TAG_KINDS]) * capacity, pooled,
                                           pooled / width};
    g_autoptr(qed_tuned_heads) h = g_new(qed_tuned_heads, 1);
    *h = (qed_tuned_heads){
        .device = device,
        .heads = qed_heads_new(device, width, capacity),
        .standardiser = g_memdup2(setup->standardiser, sizeof(float[2]) * width),
        .affine = qed_parameters_keep(
            parameters, qed_buffer_copy(device, setup->standardiser, sizeof(float[2]) * width)),
        .d_pooled = qed_parameters_keep(parameters, qed_buffer_new(device, pooled)),
    };
    for (qed_head_layer i = QED_HEAD_TAGS; i < QED_HEAD_LAYERS; i++) {
        h->d_outputs[i] = qed_parameters_keep(parameters, qed_buffer_new(device, sizes[i]));
        if (!init_layer(h, i, parameters, setup, error))
            return NULL;
    }
    return g_steal_pointer(&h);
}

void qed_tuned_heads_free(qed_tuned_heads *heads)
{
    if (!heads)
        return;
    qed_heads_free(heads->heads);
    g_free(heads->standardiser);
    g_free(heads);
}

void qed_tuned_heads_forward(qed_tuned_heads *heads, qed_buffer *states, qed_batch *batch,
                             qed_dropout dropout)
{
    const qed_extent extent = {heads->device, batch->rows, batch->width};
    qed_scale_columns(extent, states, heads->affine, true);
    qed_apply_dropout(extent, dropout, states, NULL, states);
    qed_heads_run(heads->heads, states, batch);
}

static void add_gradient(const qed_tuned_heads *h, qed_head_layer index, qed_buffer *x, int rows)
{
    qed_dense_backward_layer(&h->heads->layers[index], x, h->d_outputs[index], rows,
                             h->trained[index]->adam.gradient);
}

void qed_tuned_heads_backward(qed_tuned_heads *heads, qed_buffer *states, const qed_batch *batch,
                              qed_dropout dropout, qed_buffer *d_states)
{
    const qed_dense *layers = heads->heads->layers;
    qed_buffer *const *d = heads->d_outputs;
    qed_buffer *hidden = heads->heads->outputs[QED_HEAD_HIDDEN], *pooled = heads->heads->pooled;
    qed_buffer_write(heads->device, d[QED_HEAD_TAGS], batch->tag_logits,
                     sizeof(float[QED_TAG_KINDS]) * batch->rows);
    qed_buffer_write(heads->device, d[QED_HEAD_HTER], batch->hter, sizeof(float) * batch->count);

    add_gradient(heads, QED_HEAD_TAGS, states, batch->rows);
    add_gradient(heads, QED_HEAD_HTER, hidden, batch->count);
    qed_dense_backward_input(&layers[QED_HEAD_HTER], hidden, true, d[QED_HEAD_HTER], batch->count,
                             d[QED_HEAD_HIDDEN]);
    add_gradient(heads, QED_HEAD_HIDDEN, pooled, batch->count);
    if (!d_states)
        return;
    const qed_extent extent = {heads->device, batch->rows, batch->width};
    qed_dense_backward_input(&layers[QED_HEAD_TAGS], states, false, d[QED_HEAD_TAGS], batch->rows,
                             d_states);
    qed_dense_backward_input(&layers[QED_HEAD_HIDDEN], pooled, false, d[QED_HEAD_HIDDEN],
                             batch->count, heads->d_pooled);
    qed_pool_backward(heads->device, d_states, batch->width, batch->pooled_rows, batch->count,
                      heads->d_pooled);
    qed_apply_dropout(extent, dropout, d_states, NULL, d_states);
    qed_scale_columns(extent, d_states, heads->affine, false);
}

bool qed_tuned_heads_export(const qed_tuned_heads *heads, qed_tensors *out, GError **error)
{
    for (qed_head_layer i = QED_HEAD_TAGS; i < QED_HEAD_LAYERS; i++) {
        const qed_adam *adam = &heads->trained[i]->adam;
        g_autofree float *values = qed_fetch(heads->device, adam->values, adam->count, error);
        if (!values)
            return false;
        fold(heads, i, values, true);
        qed_head_put(heads->heads, i, values, out);
    }
    return true;
}
