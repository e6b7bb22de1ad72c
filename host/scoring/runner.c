#include "host/scoring/runner.h"

#include "host/models/encoder.h"
#include "host/models/heads.h"

#include <math.h>

typedef struct {
    qed_batch *batch;
    GPtrArray *windows, *estimates; // side by side, in the batch's order
    qed_fence *done;
    bool running;
} slot;

struct qed_runner {
    qed_device *device;
    qed_pretrained *pretrained;
    qed_windowing windowing;
    qed_backend *backend;
    qed_encoder *encoder;
    qed_heads *heads;
    qed_buffer *mix;
    slot slots[2];
    int filling;
};

void qed_estimate_clear(qed_estimate *estimate)
{
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        g_free(estimate->p_bad[kind]);
}

static bool load(qed_runner *runner, const qed_member *member, int capacity, GError **error)
{
    const qed_config *config = &runner->pretrained->config;
    runner->windowing = qed_member_windowing(member, runner->pretrained);
    const qed_weights weights = {runner->pretrained, member->tensors, member->weights_sha256};
    runner->encoder =
        qed_encoder_new(&weights, runner->backend, (qed_layer_range){0, config->layers},
                        &g_array_index(member->layer_mix, float, 0), capacity, error);
    if (!runner->encoder)
        return false;
    runner->mix = qed_buffer_new(runner->device, sizeof(float) * capacity * config->width);
    runner->heads = qed_heads_new(runner->device, config->width, capacity);
    for (size_t i = 0; i < G_N_ELEMENTS(runner->slots); i++)
        runner->slots[i] = (slot){
            .batch = qed_batch_new(runner->device, capacity, config->width, member->pooling),
            .windows = g_ptr_array_new_with_free_func((GDestroyNotify)qed_window_free),
            .estimates = g_ptr_array_new(),
        };
    return qed_heads_load(runner->heads, member->tensors, error);
}

// A CPU is fastest while the activations stay in its cache, which grows with its cores.
static int batch_tokens(const qed_device_info *device)
{
    enum { LEAST = 1152, PER_CORE = 192, MOST = 8192 };
    return device->kind == QED_CPU ? CLAMP((int)device->compute_units * PER_CORE, LEAST, MOST)
                                   : MOST;
}

qed_runner *qed_runner_new(const qed_member *member, qed_compute compute, GError **error)
{
    g_autoptr(qed_runner) runner = g_new0(qed_runner, 1);
    runner->device = compute.device;
    if (!(runner->pretrained = qed_member_open_encoder(member, error)))
        return NULL;
    runner->backend = (compute.precision_chosen ? qed_backend_choose : qed_backend_prefer)(
        compute.device, compute.precision, compute.gemm,
        qed_encoder_shape(&runner->pretrained->config), error);
    const int capacity = batch_tokens(qed_device_describe(compute.device));
    return runner->backend && load(runner, member, capacity, error) ? g_steal_pointer(&runner)
                                                                    : NULL;
}

void qed_runner_free(qed_runner *runner)
{
    if (!runner)
        return;
    for (slot *each = runner->slots; each < runner->slots + 2 && each->batch; each++) {
        qed_fence_wait(runner->device, &each->done, NULL);
        qed_batch_free(each->batch);
        g_ptr_array_unref(each->windows);
        g_ptr_array_unref(each->estimates);
    }
    qed_buffer_free(runner->mix);
    qed_heads_free(runner->heads);
    qed_encoder_free(runner->encoder);
    qed_backend_free(runner->backend);
    qed_pretrained_free(runner->pretrained);
    g_free(runner);
}

// Returns whether all the window's numbers are finite.
static bool collect_window(const slot *from, int index)
{
    const qed_window *window = from->windows->pdata[index];
    const float *logits = from->batch->tag_logits + qed_batch_logits_at(from->batch, index);
    qed_estimate *estimate = from->estimates->pdata[index];
    bool finite = isfinite(from->batch->hter[index]);
    for (unsigned i = 0; i < window->readouts->len; i++) {
        const qed_readout *readout = &g_array_index(window->readouts, qed_readout, i);
        const float logit = qed_readout_logit(readout, logits);
        estimate->p_bad[readout->kind][readout->index] = qed_probability(logit);
        finite = finite && isfinite(logit);
    }
    estimate->hter += CLAMP(from->batch->hter[index], 0, 1) / (float)estimate->windows;
    estimate->unfinished--;
    return finite;
}

static bool collect(qed_runner *runner, slot *from, GError **error)
{
    if (!from->running)
        return true;
    from->running = false;
    if (!qed_fence_wait(runner->device, &from->done, error))
        return false;
    for (int i = 0; i < from->batch->count; i++)
        if (!collect_window(from, i))
            return qed_fail(
                error, QED_ERROR_MODEL,
                "the model gave a result that is not a number; its weights are unsound");
    qed_batch_reset(from->batch);
    g_ptr_array_set_size(from->windows, 0);
    g_ptr_array_set_size(from->estimates, 0);
    return true;
}

// Starts the batch being filled, and frees the other one for filling.
static bool advance(qed_runner *runner, GError **error)
{
    slot *full = &runner->slots[runner->filling];
    if (full->batch->count > 0) {
        qed_batch_upload(full->batch);
        qed_encoder_run(runner->encoder, full->batch, runner->mix);
        qed_heads_run(runner->heads, runner->mix, full->batch);
        full->done = qed_fence_new(runner->device);
        full->running = true;
    }
    runner->filling ^= 1;
    return collect(runner, &runner->slots[runner->filling], error);
}

bool qed_runner_add(qed_runner *runner, qed_side src, qed_side mt, qed_estimate *estimate,
                    GError **error)
{
    g_autoptr(GPtrArray) windows = qed_make_windows(&runner->windowing, src, mt);
    *estimate = (qed_estimate){
        .windows = (int)windows->len,
        .unfinished = (int)windows->len,
        .p_bad = {[QED_MT_WORDS] = g_new(float, mt.words->len),
                  [QED_GAPS] = g_new(float, mt.words->len + 1),
                  [QED_SRC_WORDS] = g_new(float, src.words->len)},
    };
    while (windows->len > 0) {
        if (!qed_batch_has_room(runner->slots[runner->filling].batch, windows->pdata[0]) &&
            !advance(runner, error))
            return false;
        slot *to = &runner->slots[runner->filling];
        qed_window *window = g_ptr_array_steal_index(windows, 0);
        g_ptr_array_add(to->windows, window);
        g_ptr_array_add(to->estimates, estimate);
        if (!qed_batch_add(to->batch, runner->pretrained, window, error))
            return false;
    }
    return true;
}

bool qed_runner_drain(qed_runner *runner, GError **error)
{
    return advance(runner, error) && collect(runner, &runner->slots[runner->filling ^ 1], error);
}
