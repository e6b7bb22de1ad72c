#include "host/scoring/runner.h"

#include "host/models/heads.h"

#include <math.h>

typedef struct {
    qed_batch *batch;
    GPtrArray *windows, *estimates; // side by side, in the batch's order
    GBytes *state, *next_state;     // between parts
    qed_fence *done;
    bool running;
} slot;

struct qed_runner {
    qed_device *device;
    qed_engine *engine;
    GQueue windows, estimates; // queued, side by side
    size_t queued_tokens;
    slot slots[2];
    int filling;
};

void qed_estimate_clear(qed_estimate *estimate)
{
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        g_free(estimate->p_bad[kind]);
}

qed_runner *qed_runner_new(const qed_member *member, qed_compute compute, const qed_part *part,
                           GError **error)
{
    qed_engine *engine = part ? qed_bering_part_new(member, compute, *part, error)
                              : qed_engine_new(member, compute, error);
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
        g_bytes_unref(each->state);
        g_bytes_unref(each->next_state);
    }
    g_queue_clear_full(&runner->windows, (GDestroyNotify)qed_window_free);
    g_queue_clear(&runner->estimates);
    qed_engine_free(runner->engine);
    g_free(runner);
}

static void collect_window(const qed_engine *engine, const slot *from, int index)
{
    const qed_window *window = from->windows->pdata[index];
    const float *logits = from->batch->tag_logits + qed_batch_logits_at(from->batch, index);
    qed_estimate *estimate = from->estimates->pdata[index];
    bool finite = isfinite(from->batch->hter[index]);
    for (unsigned i = 0; i < window->readouts->len; i++) {
        const qed_readout *readout = &g_array_index(window->readouts, qed_readout, i);
        const float logit = qed_readout_logit(readout, logits);
        estimate->p_bad[readout->kind][readout->index] =
            engine->gives_probabilities ? logit : qed_probability(logit);
        finite = finite && isfinite(logit);
    }
    estimate->hter += CLAMP(from->batch->hter[index], 0, 1) / (float)estimate->windows;
    estimate->foreign |= window->foreign;
    estimate->unsound |= !finite;
    estimate->unfinished--;
}

bool qed_runner_finish(qed_runner *runner, GBytes **next_state, GError **error)
{
    slot *from = &runner->slots[runner->filling ^ 1];
    if (!from->running)
        return true;
    from->running = false;
    if (!qed_fence_wait(runner->device, &from->done, error))
        return false;
    g_assert(next_state || !from->next_state);
    if (from->next_state)
        *next_state = g_steal_pointer(&from->next_state);
    else
        for (int i = 0; i < from->batch->count; i++)
            collect_window(runner->engine, from, i);
    g_bytes_unref(g_steal_pointer(&from->state));
    qed_batch_reset(from->batch);
    g_ptr_array_set_size(from->windows, 0);
    g_ptr_array_set_size(from->estimates, 0);
    return true;
}

static void fill(qed_runner *runner, slot *to)
{
    while (runner->windows.head && qed_batch_has_room(to->batch, runner->windows.head->data)) {
        qed_window *window = g_queue_pop_head(&runner->windows);
        g_ptr_array_add(to->windows, window);
        g_ptr_array_add(to->estimates, g_queue_pop_head(&runner->estimates));
        qed_batch_reserve(to->batch, window);
        runner->queued_tokens -= window->ids->len;
    }
}

static bool start_part(qed_engine *engine, slot *full, GBytes *state, GError **error)
{
    const size_t bytes_a_column = sizeof(float) * full->batch->rows;
    const size_t next_size = bytes_a_column * engine->state_out;
    if ((state ? g_bytes_get_size(state) : 0) != bytes_a_column * engine->state_in)
        return qed_fail(error, QED_ERROR_MODEL, "the layers before gave a state of the wrong size");
    float *next = g_malloc(next_size);
    full->state = state ? g_bytes_ref(state) : NULL;
    full->next_state = next ? g_bytes_new_take(next, next_size) : NULL;
    return engine->start_part(engine, full->batch, full->windows,
                              state ? g_bytes_get_data(state, NULL) : NULL, next, error);
}

bool qed_runner_step(qed_runner *runner, GBytes *state, GBytes **next_state, GError **error)
{
    qed_engine *engine = runner->engine;
    slot *full = &runner->slots[runner->filling];
    fill(runner, full);
    if (full->batch->count > 0) {
        if (!(engine->start_part ? start_part(engine, full, state, error)
                                 : engine->start(engine, full->batch, full->windows, error)))
            return false;
        full->done = qed_fence_new(runner->device);
        full->running = true;
    }
    const bool finished = qed_runner_finish(runner, next_state, error);
    runner->filling ^= 1;
    return finished;
}

void qed_runner_queue(qed_runner *runner, qed_pair pair, qed_estimate *estimate)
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
        qed_window *window = g_ptr_array_steal_index(windows, 0);
        g_queue_push_tail(&runner->windows, window);
        g_queue_push_tail(&runner->estimates, estimate);
        runner->queued_tokens += window->ids->len;
    }
}

size_t qed_runner_queued_tokens(const qed_runner *runner)
{
    return runner->queued_tokens;
}

qed_precision qed_runner_precision(const qed_runner *runner)
{
    return runner->engine->precision;
}

int qed_runner_capacity(const qed_runner *runner)
{
    return runner->engine->capacity;
}

bool qed_runner_add(qed_runner *runner, qed_pair pair, qed_estimate *estimate, GError **error)
{
    qed_runner_queue(runner, pair, estimate);
    while (runner->queued_tokens > (size_t)runner->engine->capacity)
        if (!qed_runner_step(runner, NULL, NULL, error))
            return false;
    return true;
}

bool qed_runner_drain(qed_runner *runner, GError **error)
{
    while (runner->windows.length > 0)
        if (!qed_runner_step(runner, NULL, NULL, error))
            return false;
    return qed_runner_finish(runner, NULL, error);
}
