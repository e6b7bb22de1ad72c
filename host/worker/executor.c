#include "host/worker/executor.h"

#include "host/net/bell.h"

// The next batch is worth a short wait while the device works on a large one: it can then be
// prepared in that time. A small batch is somebody's single request, and is finished at once.
enum { LARGE_BATCH_TOKENS = 384, NEXT_BATCH_WAIT = 2000 };

typedef enum { LOAD, UNLOAD, RUN, QUIT } job_kind;

typedef struct {
    job_kind kind;
    qed_assignment *assignment;
    const Qed__Batch *batch;
    qed_arena *arena;
    GBytes *state;
} job;

struct qed_executor {
    qed_bench *bench;
    qed_gauge *gauge;
    int bell;
    GAsyncQueue *jobs;
    GThread *thread;
    qed_stage *unfinished; // has left the device working
    atomic_uint queued_states;
    GError *_Atomic failure;
};

static void job_free(job *old)
{
    qed_assignment_unref(old->assignment);
    qed_arena_unref(old->arena);
    g_bytes_unref(old->state);
    g_free(old);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job, job_free)

static bool finish(qed_executor *executor, GError **error)
{
    qed_stage *stage = g_steal_pointer(&executor->unfinished);
    return !stage || qed_stage_finish(stage, error);
}

static bool load(qed_executor *executor, qed_assignment *assignment, GError **error)
{
    if (!finish(executor, error))
        return false;
    g_autoptr(GError) failure = NULL;
    assignment->stage = qed_stage_new(executor->bench, assignment, &failure);
    qed_post_loaded(assignment, assignment->stage ? qed_stage_capacity(assignment->stage) : 0,
                    failure);
    return qed_device_wait(executor->bench->compute.device, error);
}

static void unload(qed_executor *executor, qed_assignment *assignment)
{
    if (executor->unfinished == assignment->stage)
        executor->unfinished = NULL;
    qed_stage_free(g_steal_pointer(&assignment->stage));
}

static bool check_device(qed_executor *executor, GError **error)
{
    executor->bench->pulse++;
    const bool sound = qed_gauge_check(executor->gauge, error);
    executor->bench->pulse++;
    return sound;
}

static bool run(qed_executor *executor, const job *next, GError **error)
{
    qed_stage *stage = next->assignment->stage;
    if (!stage)
        return true;
    if ((next->batch->probe && !check_device(executor, error)) ||
        !qed_stage_start(stage, next->batch, next->arena, next->state, error) ||
        (executor->unfinished != stage && !finish(executor, error)))
        return false;
    executor->unfinished = stage;
    return true;
}

static bool perform(qed_executor *executor, const job *next, GError **error)
{
    if (!next)
        return finish(executor, error);
    if (next->state) {
        executor->queued_states--;
        qed_bell_ring(executor->bell);
    }
    if (next->kind == UNLOAD)
        unload(executor, next->assignment);
    if (executor->failure || next->assignment->cancelled)
        return true;
    return next->kind == LOAD ? load(executor, next->assignment, error)
                              : run(executor, next, error);
}

// NULL if the device's work should be finished first.
static job *next_job(const qed_executor *executor)
{
    if (!executor->unfinished)
        return g_async_queue_pop(executor->jobs);
    return qed_stage_running_tokens(executor->unfinished) < LARGE_BATCH_TOKENS
               ? g_async_queue_try_pop(executor->jobs)
               : g_async_queue_timeout_pop(executor->jobs, NEXT_BATCH_WAIT);
}

static void *work(void *data)
{
    qed_executor *executor = data;
    for (;;) {
        g_autoptr(job) next = next_job(executor);
        if (next && next->kind == QUIT)
            return NULL;
        GError *failure = NULL;
        if (!perform(executor, next, &failure)) {
            executor->unfinished = NULL;
            executor->failure = failure;
            qed_bell_ring(executor->bell);
        }
    }
}

qed_executor *qed_executor_new(qed_bench *bench, qed_gauge *gauge, int bell)
{
    qed_executor *executor = g_new(qed_executor, 1);
    *executor = (qed_executor){bench, gauge, bell, .jobs = g_async_queue_new()};
    executor->thread = g_thread_new("executor", work, executor);
    return executor;
}

static void push(qed_executor *executor, job next)
{
    g_async_queue_push(executor->jobs, g_memdup2(&next, sizeof next));
}

void qed_executor_free(qed_executor *executor)
{
    if (!executor)
        return;
    push(executor, (job){.kind = QUIT});
    g_thread_join(executor->thread);
    g_async_queue_unref(executor->jobs);
    if (executor->failure)
        g_error_free(executor->failure);
    g_free(executor);
}

void qed_executor_load(qed_executor *executor, qed_assignment *assignment)
{
    push(executor, (job){.kind = LOAD, .assignment = qed_assignment_ref(assignment)});
}

void qed_executor_unload(qed_executor *executor, qed_assignment *assignment)
{
    assignment->cancelled = true;
    push(executor, (job){.kind = UNLOAD, .assignment = qed_assignment_ref(assignment)});
}

void qed_executor_run(qed_executor *executor, qed_assignment *assignment, const Qed__Batch *batch,
                      qed_arena *arena, GBytes *state)
{
    executor->queued_states += state != NULL;
    push(executor, (job){RUN, qed_assignment_ref(assignment), batch, qed_arena_ref(arena),
                         state ? g_bytes_ref(state) : NULL});
}

unsigned qed_executor_queued_states(const qed_executor *executor)
{
    return executor->queued_states;
}

const GError *qed_executor_failure(const qed_executor *executor)
{
    return executor->failure;
}
