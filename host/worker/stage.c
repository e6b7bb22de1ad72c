#include "host/worker/stage.h"

#include "host/net/results.h"
#include "host/scoring/verdicts.h"

enum { STATES_AHEAD = 2, SEND_POLL_MS = 50 };

// A batch from the daemon. Usually the device takes it in one step.
typedef struct {
    const Qed__Batch *batch;
    qed_arena *arena;
    qed_result *results;
    qed_estimate *estimates; // without windows where no model is needed
    size_t tokens;
    bool announced; // the next stage has its text
    bool all_started;
} task;

struct qed_stage {
    qed_bench *bench;
    qed_assignment *assignment;
    qed_runner *runner;
    qed_member voter;  // the member, as if it supplied every output
    GPtrArray *voters; // holds just that
    qed_socket *outlet;
    task *feeding; // has windows that are not started
    task *running; // its windows are on the device; it may be `feeding` too
    size_t running_tokens;
};

static void task_free(task *old)
{
    if (!old)
        return;
    for (size_t i = 0; i < old->batch->n_segments; i++) {
        qed_result_clear(&old->results[i]);
        qed_estimate_clear(&old->estimates[i]);
    }
    g_free(old->results);
    g_free(old->estimates);
    qed_arena_unref(old->arena);
    g_free(old);
}

static bool choose_precision(const char *name, qed_compute *compute, GError **error)
{
    compute->precision_chosen = true;
    for (compute->precision = QED_F32; compute->precision < QED_PRECISIONS; compute->precision++)
        if (g_str_equal(name, qed_precision_names[compute->precision]))
            return true;
    return qed_fail(error, QED_ERROR_MODEL, "this worker does not know the daemon's precision");
}

static qed_runner *make_runner(const qed_member *member, const Qed__Load *load, qed_compute compute,
                               GError **error)
{
    const Qed__Part *part = load->part;
    if (!choose_precision(load->precision, &compute, error))
        return NULL;
    if (!part)
        return qed_runner_new(member, compute, NULL, error);
    if (!member->encoder.name || part->batch_tokens < QED_LEAST_BATCH_TOKENS ||
        part->batch_tokens > QED_MOST_BATCH_TOKENS ||
        !part->next != (part->end_layer + 1 == member->layer_mix->len)) {
        qed_fail(error, QED_ERROR_MODEL, "the member cannot be cut as the daemon asks");
        return NULL;
    }
    const qed_layer_range layers = {(int)part->first_layer, (int)part->end_layer};
    return qed_runner_new(member, compute, &(qed_part){layers, (int)part->batch_tokens}, error);
}

qed_stage *qed_stage_new(qed_bench *bench, qed_assignment *assignment, GError **error)
{
    const qed_member *member = assignment->model->members->pdata[assignment->load->member];
    qed_runner *runner = make_runner(member, assignment->load, bench->compute, error);
    if (!runner)
        return NULL;
    qed_stage *stage = g_new(qed_stage, 1);
    *stage = (qed_stage){bench, assignment, runner, *member, .voters = g_ptr_array_new()};
    for (int output = 0; output < QED_OUTPUTS; output++)
        stage->voter.supplies[output] = true;
    g_ptr_array_add(stage->voters, &stage->voter);
    return stage;
}

void qed_stage_free(qed_stage *stage)
{
    if (!stage)
        return;
    qed_runner_free(stage->runner);
    if (stage->running != stage->feeding)
        task_free(stage->running);
    task_free(stage->feeding);
    qed_socket_free(stage->outlet);
    g_ptr_array_unref(stage->voters);
    g_free(stage);
}

int qed_stage_capacity(const qed_stage *stage)
{
    return qed_runner_capacity(stage->runner);
}

size_t qed_stage_running_tokens(const qed_stage *stage)
{
    return stage->running ? stage->running_tokens : 0;
}

static void answer(qed_stage *stage, task *done)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Answer answer = QED__ANSWER__INIT;
    answer.route = done->batch->route;
    answer.id = done->batch->id;
    answer.tokens = done->tokens;
    answer.n_results = done->batch->n_segments;
    answer.results = qed_arena_array(arena, Qed__Result *, answer.n_results);
    for (size_t i = 0; i < answer.n_results; i++) {
        if (done->estimates[i].windows > 0)
            qed_combine_estimates(stage->voters, &done->estimates[i], &done->results[i]);
        answer.results[i] = qed_result_message(arena, &done->results[i]);
    }
    qed_post(stage->assignment,
             &(Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, ANSWER, answer, &answer));
}

// Not before the first batch: only then is the next stage sure to expect this worker's key.
static bool open_outlet(qed_stage *stage, GError **error)
{
    const Qed__Peer *next = stage->assignment->load->part->next;
    const qed_daemon_address *daemon = &stage->bench->daemon;
    const qed_address address = qed_inlet_address(&daemon->address, next->host, next->inlet);
    qed_keys keys = daemon->keys;
    qed_parse_key(next->key, &keys.peer);
    if (!(stage->outlet = qed_socket_new(stage->bench->context, ZMQ_PUSH, QED_MIB, error)))
        return false;
    qed_socket_set(stage->outlet, ZMQ_SNDHWM, STATES_AHEAD);
    return qed_socket_connect(stage->outlet, &address, &keys, error);
}

static bool hand_on(qed_stage *stage, task *from, GBytes *state, GError **error)
{
    if (!stage->outlet && !open_outlet(stage, error))
        return false;
    Qed__Batch batch = *from->batch;
    if (from->announced)
        batch.n_segments = batch.n_pretokenized = 0;
    from->announced = true;
    const Qed__ToWorker message = QED_ENVELOPE(TO_WORKER, BATCH, batch, &batch);
    g_autoptr(GBytes) body = qed_pack(&message.base);
    while (qed_send(stage->outlet, (GBytes *[]){body, state}, 2) == QED_PEER_FULL &&
           !stage->assignment->cancelled)
        qed_wait_for_room(stage->outlet, SEND_POLL_MS);
    return true;
}

// Deals with the step that has just finished. `next` is the task of the one now running.
static bool pass_on(qed_stage *stage, task *next, GBytes *state, GError **error)
{
    task *finished = stage->running;
    stage->running = next;
    const bool handed = !state || hand_on(stage, finished, state, error);
    if (finished && finished != next && finished->all_started) {
        if (!state)
            answer(stage, finished);
        task_free(finished);
    }
    return handed;
}

static bool step(qed_stage *stage, GBytes *state, GError **error)
{
    task *fed = stage->feeding;
    const size_t queued = qed_runner_queued_tokens(stage->runner);
    g_autoptr(GBytes) next_state = NULL;
    stage->bench->pulse++;
    const bool done = qed_runner_step(stage->runner, state, &next_state, error);
    stage->bench->pulse++;
    if (!done)
        return false;
    stage->running_tokens = queued - qed_runner_queued_tokens(stage->runner);
    fed->all_started = stage->running_tokens == queued;
    if (fed->all_started)
        stage->feeding = NULL;
    return pass_on(stage, fed, next_state, error);
}

bool qed_stage_finish(qed_stage *stage, GError **error)
{
    g_autoptr(GBytes) next_state = NULL;
    stage->bench->pulse++;
    const bool done = qed_runner_finish(stage->runner, &next_state, error);
    stage->bench->pulse++;
    return done && pass_on(stage, NULL, next_state, error);
}

static task *queue_task(qed_stage *stage, const Qed__Batch *batch, qed_arena *arena)
{
    task *fresh = g_new(task, 1);
    *fresh = (task){batch, qed_arena_ref(arena), g_new0(qed_result, batch->n_segments),
                    .estimates = g_new0(qed_estimate, batch->n_segments)};
    for (size_t i = 0; i < batch->n_segments; i++) {
        qed_splitter *splitter = stage->bench->splitters[batch->pretokenized[i] != 0];
        qed_pair pair;
        fresh->results[i].segment = qed_segment_from_message(batch->segments[i]);
        if (qed_begin_result(&fresh->results[i], splitter, &pair))
            qed_runner_queue(stage->runner, pair, &fresh->estimates[i]);
    }
    fresh->tokens = qed_runner_queued_tokens(stage->runner);
    return fresh;
}

// After a broken connection between stages, the daemon gives the route up when its batch is late.
static bool is_in_turn(const qed_stage *stage, const Qed__Batch *batch, const GBytes *state)
{
    const Qed__Part *part = stage->assignment->load->part;
    if (!state != (!part || part->first_layer == 0))
        return false;
    return batch->n_segments > 0 ? !stage->feeding
                                 : stage->feeding && stage->feeding->batch->id == batch->id;
}

bool qed_stage_start(qed_stage *stage, const Qed__Batch *batch, qed_arena *arena, GBytes *state,
                     GError **error)
{
    if (!is_in_turn(stage, batch, state))
        return true;
    if (!stage->feeding)
        stage->feeding = queue_task(stage, batch, arena);
    if (stage->feeding->tokens == 0) {
        answer(stage, stage->feeding);
        task_free(g_steal_pointer(&stage->feeding));
        return true;
    }
    if (state)
        return step(stage, state, error);
    while (stage->feeding && !stage->assignment->cancelled)
        if (!step(stage, NULL, error))
            return false;
    return true;
}
