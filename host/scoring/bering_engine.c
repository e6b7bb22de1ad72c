#include "host/models/heads.h"
#include "host/scoring/engine.h"

#include <string.h>

typedef struct {
    qed_engine engine;
    qed_pretrained *pretrained;
    qed_backend *backend;
    qed_encoder *encoder;
    qed_heads *heads;
    qed_buffer *mix;
} bering;

static bool embed(const bering *b, qed_batch *batch, const GPtrArray *windows, GError **error)
{
    for (int i = 0; i < batch->count; i++)
        if (!qed_batch_embed(batch, i, b->pretrained, windows->pdata[i], error))
            return false;
    return true;
}

// A state is the matrix of hidden states, and then that of the mix unless it is still zero.
static bool start_part(qed_engine *engine, qed_batch *batch, const GPtrArray *windows,
                       const float *state, float *next_state, GError **error)
{
    bering *b = (bering *)engine;
    const size_t count = (size_t)batch->rows * batch->width, size = sizeof(float) * count;
    if (state)
        memcpy(batch->inputs, state, size);
    else if (!embed(b, batch, windows, error))
        return false;
    qed_batch_upload(batch);
    if (engine->state_in > engine->width)
        qed_buffer_write(batch->device, b->mix, state + count, size);
    else if (state)
        qed_buffer_zero(batch->device, b->mix, size);

    qed_encoder_run(b->encoder, batch, b->mix);

    if (next_state)
        qed_buffer_read(batch->device, batch->hidden, next_state, size);
    else
        qed_heads_run(b->heads, b->mix, batch);
    if (engine->state_out > engine->width)
        qed_buffer_read(batch->device, b->mix, next_state + count, size);
    return true;
}

static bool start(qed_engine *engine, qed_batch *batch, const GPtrArray *windows, GError **error)
{
    return start_part(engine, batch, windows, NULL, NULL, error);
}

static void release(qed_engine *engine)
{
    bering *b = (bering *)engine;
    qed_buffer_free(b->mix);
    qed_heads_free(b->heads);
    qed_encoder_free(b->encoder);
    qed_backend_free(b->backend);
    qed_pretrained_free(b->pretrained);
    g_free(b);
}

// A CPU is fastest while the activations stay in its cache, which grows with its cores.
int qed_batch_tokens(const qed_device_info *device)
{
    enum { LEAST = 1152, PER_CORE = 192, MOST = 8192 };
    return device->kind == QED_CPU ? CLAMP((int)device->compute_units * PER_CORE, LEAST, MOST)
                                   : MOST;
}

// The floats of a token's state at a cut before `layer`.
static int state_width(const qed_member *member, const qed_config *config, int layer)
{
    if (layer == 0 || layer == config->layers)
        return 0;
    for (int i = 0; i <= layer; i++)
        if (g_array_index(member->layer_mix, float, i) != 0)
            return 2 * config->width;
    return config->width;
}

static bool load(bering *b, const qed_member *member, qed_compute compute, qed_part part,
                 GError **error)
{
    const qed_config *config = &b->pretrained->config;
    const qed_layer_range layers = part.layers;
    if (layers.first < 0 || layers.first >= layers.end || layers.end > config->layers)
        return qed_fail(error, QED_ERROR_MODEL, "%s has no layers %d to %d", member->encoder.name,
                        layers.first, layers.end - 1);
    b->engine.capacity = part.capacity;
    b->engine.width = config->width;
    b->engine.windowing = qed_member_windowing(member, b->pretrained);
    b->engine.state_in = state_width(member, config, layers.first);
    b->engine.state_out = state_width(member, config, layers.end);
    if (!(b->backend = qed_compute_backend(compute, qed_encoder_shape(config), error)))
        return false;
    b->engine.precision = b->backend->precision;
    const qed_weights weights = {b->pretrained, member->tensors, member->weights_sha256};
    b->encoder = qed_encoder_new(&weights, b->backend, layers,
                                 &g_array_index(member->layer_mix, float, 0), part.capacity, error);
    if (!b->encoder)
        return false;
    b->mix = qed_buffer_new(compute.device, sizeof(float) * part.capacity * config->width);
    if (layers.end < config->layers)
        return qed_device_wait(compute.device, error);
    b->heads = qed_heads_new(compute.device, config->width, part.capacity);
    return qed_heads_load(b->heads, member->tensors, error);
}

static qed_engine *create(qed_engine entries, const qed_member *member, qed_compute compute,
                          qed_part part, GError **error)
{
    bering *b = g_new0(bering, 1);
    b->engine = entries;
    b->pretrained = qed_member_open_encoder(member, error);
    if (b->pretrained && load(b, member, compute, part, error))
        return &b->engine;
    release(&b->engine);
    return NULL;
}

qed_engine *qed_bering_engine_new(const qed_member *member, qed_compute compute, GError **error)
{
    const qed_part whole = {{0, (int)member->layer_mix->len - 1},
                            qed_batch_tokens(qed_device_describe(compute.device))};
    return create((qed_engine){.start = start, .free = release}, member, compute, whole, error);
}

qed_engine *qed_bering_part_new(const qed_member *member, qed_compute compute, qed_part part,
                                GError **error)
{
    return create((qed_engine){.start_part = start_part, .free = release}, member, compute, part,
                  error);
}
