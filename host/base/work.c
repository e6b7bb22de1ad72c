#include "host/base/work.h"

typedef struct {
    qed_range_task *task;
    size_t start, end;
    GError *error;
} range;

static void run_range(void *data, void *context)
{
    range *work = data;
    work->task(context, work->start, work->end, &work->error);
}

bool qed_share_work(qed_range_task *task, void *context, size_t count, size_t grain,
                    unsigned threads, GError **error)
{
    const size_t range_count = (count + grain - 1) / grain;
    g_autofree range *ranges = g_new(range, range_count);
    GThreadPool *pool = g_thread_pool_new(
        run_range, context, (int)(threads ? threads : g_get_num_processors()), false, NULL);
    for (size_t i = 0; i < range_count; i++) {
        ranges[i] = (range){task, i * grain, MIN(count, (i + 1) * grain), NULL};
        g_thread_pool_push(pool, &ranges[i], NULL);
    }
    g_thread_pool_free(pool, false, true);

    bool done = true;
    for (size_t i = 0; i < range_count; i++) {
        if (ranges[i].error)
            g_propagate_error(done ? error : NULL, ranges[i].error);
        done = done && !ranges[i].error;
    }
    return done;
}
