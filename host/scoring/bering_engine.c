#include "host/models/encoder.h"
#include "host/models/heads.h"
#include "host/scoring/engine.h"

typedef struct {
    qed_engine engine;
    qed_pretrained *pretrained;
    qed_backend *backend;
    qed_encoder *encoder;
    qed_heads *heads;
    qed_buffer *mix;
} bering;

static bool start(qed_engine *engine, qed_batch *batch, const GPtrArray *windows, GError **error)
{
    bering *b = (bering *)engine;
    for (int i = 0; i < batch->count; i++)
        if (!qed_batch_embed(batch, i, b->pretrained, windows->pdata[i], error))
            return false;
    qed_batch_upload(batch);
    qed_encoder_run(b->encoder, batch, b->mix);
    qed_heads_run(b->heads, b->mix, batch);
    return true;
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
static int batch_tokens(const qed_device_info *device)
{
    enum { LEAST = 1152, PER_CORE = 192, MOST = 8192 };
    return device->kind == QED_CPU ? CLAMP((int)device->compute_units * PER_CORE, LEAST, MOST)
                                   : MOST;
}

static bool load(bering *b, const qed_member *member, qed_compute compute, GError **error)
{
    const qed_config *config = &b->pretrained->config;
    const int capacity = b->engine.capacity = batch_tokens(qed_device_describe(compute.device));
    b->engine.width = config->width;
    b->engine.windowing = qed_member_windowing(member, b->pretrained);
    if (!(b->backend = qed_compute_backend(compute, qed_encoder_shape(config), error)))
        return false;
    const qed_weights weights = {b->pretrained, member->tensors, member->weights_sha256};
    b->encoder = qed_encoder_new(&weights, b->backend, (qed_layer_range){0, config->layers},
                                 &g_array_index(member->layer_mix, float, 0), capacity, error);
    if (!b->encoder)
        return false;
    b->mix = qed_buffer_new(compute.device, sizeof(float) * capacity * config->width);
    b->heads = qed_heads_new(compute.device, config->width, capacity);
    return qed_heads_load(b->heads, member->tensors, error);
}

qed_engine *qed_bering_engine_new(const qed_member *member, qed_compute compute, GError **error)
{
    bering *b = g_new0(bering, 1);
    b->engine = (qed_engine){.start = start, .free = release};
    if ((b->pretrained = qed_member_open_encoder(member, error)) && load(b, member, compute, error))
        return &b->engine;
    release(&b->engine);
    return NULL;
}
