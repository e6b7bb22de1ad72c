#include "host/base/floats.h"
#include "host/training/body.h"
#include "host/training/tuned_encoder.h"

typedef struct {
    qed_body body;
    qed_encoding encoding;
    qed_backend *backend;
    qed_tuned_encoder *encoder; // or else, for a frozen one:
    qed_spool *states[2];       // its output for the training and the dev corpus, made once
    qed_buffer *mix;
} bering;

static bool fill(const bering *b, const qed_pass *pass, int index, GError **error)
{
    qed_batch *batch = pass->batch;
    const qed_item *item = pass->items[index];
    if (b->encoder)
        return qed_batch_embed(batch, index, b->encoding.weights.pretrained, item->window, error);
    g_autofree uint16_t *halves = qed_spool_get(b->states[pass->is_dev], item->index, error);
    float *states =
        batch->inputs + (size_t)g_array_index(batch->starts, int32_t, index) * batch->width;
    for (size_t i = 0; halves && i < (size_t)item->window->ids->len * batch->width; i++)
        states[i] = qed_from_f16(halves[i]);
    return halves != NULL;
}

static qed_buffer *forward(qed_body *body, const qed_pass *pass, GError **error)
{
    const bering *b = (bering *)body;
    for (int i = 0; i < pass->batch->count; i++)
        if (!fill(b, pass, i, error))
            return NULL;
    qed_batch_upload(pass->batch);
    if (!b->encoder)
        return pass->batch->hidden;
    qed_tuned_encoder_forward(b->encoder, pass->batch, pass->dropout, b->mix);
    return b->mix;
}

static void backward(qed_body *body, const qed_pass *pass)
{
    qed_tuned_encoder_backward(((bering *)body)->encoder, pass->batch, pass->dropout,
                               body->d_states);
}

static void refresh(qed_body *body)
{
    if (((bering *)body)->encoder)
        qed_tuned_encoder_refresh(((bering *)body)->encoder);
}

static bool export(const qed_body *body, qed_tensors *out, GError **error)
{
    const bering *b = (const bering *)body;
    return !b->encoder || qed_tuned_encoder_export(b->encoder, out, error);
}

static void release(qed_body *body)
{
    bering *b = (bering *)body;
    qed_tuned_encoder_free(b->encoder);
    qed_spool_free(b->states[0]);
    qed_spool_free(b->states[1]);
    qed_backend_free(b->backend);
    g_free(body->standardiser);
    g_free(b);
}

static bool init_frozen(bering *b, const qed_network_setup *s, GError **error)
{
    const qed_corpus *corpora[2] = {s->train, s->dev};
    for (int i = 0; i < 2; i++)
        if (!(b->states[i] = qed_spool_new(s->scratch_folder, error)) ||
            !qed_cache_states(&b->encoding, s->precision, corpora[i], b->states[i], error))
            return false;
    return true;
}

static bool init_tuned(bering *b, qed_body_parts parts, GError **error)
{
    const qed_encoding *encoding = &b->encoding;
    const qed_config *config = &encoding->weights.pretrained->config;
    b->backend = qed_backend_choose(encoding->device, parts.setup->precision, encoding->gemm,
                                    qed_encoder_shape(config), error);
    if (!b->backend)
        return false;
    const size_t size = qed_padded_size(QED_TRAINING_TOKENS, config->width);
    b->mix = qed_parameters_keep(parts.parameters, qed_buffer_new(encoding->device, size));
    b->body.d_states =
        qed_parameters_keep(parts.parameters, qed_buffer_new(encoding->device, size));
    const qed_workshop workshop = {.weights = &encoding->weights,
                                   .recipe = parts.setup->recipe,
                                   .backend = b->backend,
                                   .parameters = parts.parameters,
                                   .random = parts.random};
    b->encoder = qed_tuned_encoder_new(&workshop, encoding->layer_mix, QED_TRAINING_TOKENS,
                                       parts.setup->recompute, error);
    return b->encoder != NULL;
}

qed_body *qed_bering_body_new(qed_body_parts parts, GError **error)
{
    static const qed_body_methods methods = {forward, backward, refresh, export, release};
    const qed_network_setup *setup = parts.setup;
    const int width = setup->encoding.weights.pretrained->config.width;
    bering *b = g_new(bering, 1);
    *b = (bering){
        .body = {&methods, QED_TRAINING_TOKENS, width, NULL, g_new(float, 2 * (size_t)width), true},
        .encoding = setup->encoding};
    b->encoding.weights.own = parts.start;
    b->encoding.weights.own_digest = NULL;
    if (qed_calibrate(&b->encoding, setup->train, parts.start, b->body.standardiser, error) &&
        (setup->recipe->tuning == QED_TUNE_NOTHING ? init_frozen(b, setup, error)
                                                   : init_tuned(b, parts, error)))
        return &b->body;
    release(&b->body);
    return NULL;
}
