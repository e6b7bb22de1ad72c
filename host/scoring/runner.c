#include "host/scoring/runner.h"

#include "host/models/heads.h"
#include "host/scoring/engine.h"

#include <math.h>

typedef struct {
    qed_batch *batch;
    GPtrArray *windows, *estimates; // side by side, in the batch's order
    qed_fence *done;
    bool running;
} slot;

struct qed_runner {
    qed_device *device;
    qed_engine *engine;
    slot slots[2];
    int filling;
};

void qed_estimate_clear(qed_estimate *estimate)
{
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        g_free(estimate->p_bad[kind]);
}

qed_runner *qed_runner_new(const qed_member *member, qed_compute compute, GError **error)
{
    qed_engine *engine = qed_engine_new(member, compute, error);
    if (!engine)
        return NULL;
    qed_runner *runner = g_new(qed_runner, 1);
    *runner = (qed_runner){.device = compute.device, .engine = engine};
    for (size_t i = 0; i < G_N_ELEMENTS(runner->slots); i++)
        runner->slots[i] = (slot){
            .batch =
                qed_batch_new(compute.device, engine->capacity, engine->width, member->pooling),
            .windows = g_ptr_array_new_with_free_func((GDestroyNotify)qed_window_free),
            .estimates = g_ptr_array_new(),
        };
    return runner;
}

void qed_runner_free(qed_runner *runner)
{
    if (!runner)
        return;
    for (slot *each = runner->slots; each < runner->slots + 2; each++) {
        qed_fence_wait(runner->device, &each->done, NULL);
        qed_batch_free(each->batch);
        g_ptr_array_unref(each->windows);
        g_ptr_array_unref(each->estimates);
    }
    qed_engine_free(runner->engine);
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
    estimate->foreign |= window->foreign;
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
        if (!runner->engine->start(runner->engine, full->batch, full->windows, error))
            return false;
        full->done = qed_fence_new(runner->device);
        full->running = true;
    }
    runner->filling ^= 1;
    return collect(runner, &runner->slots[runner->filling], error);
}

bool qed_runner_add(qed_runner *runner, qed_pair pair, qed_estimate *estimate, GError **error)
{
    g_autoptr(GPtrArray) windows = qed_make_windows(&runner->engine->windowing, pair);
    *estimate = (qed_estimate){
        .windows = (int)windows->len,
        .unfinished = (int)windows->len,
        .p_bad = {[QED_MT_WORDS] = g_new(float, pair.mt.words->len),
                  [QED_GAPS] = g_new(float, pair.mt.words->len + 1),
                  [QED_SRC_WORDS] = g_new(float, pair.src.words->len)},
    };
    while (windows->len > 0) {
        if (!qed_batch_has_room(runner->slots[runner->filling].batch, windows->pdata[0]) &&
            !advance(runner, error))
            return false;
        slot *to = &runner->slots[runner->filling];
        qed_window *window = g_ptr_array_steal_index(windows, 0);
        g_ptr_array_add(to->windows, window);
        g_ptr_array_add(to->estimates, estimate);
        qed_batch_reserve(to->batch, window);
    }
    return true;
}

bool qed_runner_drain(qed_runner *runner, GError **error)
{
    return advance(runner, error) && collect(runner, &runner->slots[runner->filling ^ 1], error);
}
