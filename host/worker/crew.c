#include "host/worker/crew.h"

typedef struct {
    qed_crew *crew;
    qed_device *device;
    qed_worker *worker;
    GThread *thread;
    GError *failure;
} hand;

struct qed_crew {
    bool together;
    unsigned count;
    hand hands[];
};

static void *work(void *data)
{
    hand *own = data;
    if (!qed_worker_run(own->worker, &own->failure) && own->crew->together)
        qed_crew_stop(own->crew);
    return NULL;
}

// Workers on one device share its memory.
static uint64_t memory_share(const qed_crew *crew, const qed_device_info *info)
{
    uint64_t sharers = 0;
    for (unsigned i = 0; i < crew->count; i++)
        sharers += qed_device_describe(crew->hands[i].device)->index == info->index;
    return info->memory / MAX(sharers, 1);
}

static bool hire(qed_crew *crew, unsigned index, qed_worker_options options, GError **error)
{
    hand *fresh = &crew->hands[index];
    options.compute.device = fresh->device;
    options.inlet_port += options.inlet_port ? index : 0;
    if (!options.memory)
        options.memory = memory_share(crew, qed_device_describe(fresh->device));
    fresh->crew = crew;
    fresh->worker = qed_worker_new(&options, error);
    return fresh->worker != NULL;
}

qed_crew *qed_crew_start(const qed_worker_options *options, char *const *devices, bool together,
                         GError **error)
{
    const unsigned count = devices ? g_strv_length((char **)devices) : 1;
    g_autoptr(qed_crew) crew = g_malloc0(sizeof(qed_crew) + count * sizeof(hand));
    crew->together = together;
    crew->count = count;
    for (unsigned i = 0; i < count; i++)
        if (!(crew->hands[i].device =
                  qed_open_device(devices ? devices[i] : NULL, options->observer, error)))
            return NULL;
    // One after the other, so that none disturbs the measuring of another.
    for (unsigned i = 0; i < count; i++)
        if (!hire(crew, i, *options, error))
            return NULL;
    for (unsigned i = 0; i < count; i++)
        crew->hands[i].thread = g_thread_new("worker", work, &crew->hands[i]);
    return g_steal_pointer(&crew);
}

void qed_crew_stop(qed_crew *crew)
{
    for (unsigned i = 0; i < crew->count; i++)
        if (crew->hands[i].worker)
            qed_worker_stop(crew->hands[i].worker);
}

bool qed_crew_wait(qed_crew *crew, GError **error)
{
    const GError *first = NULL;
    for (hand *each = crew->hands; each < crew->hands + crew->count; each++) {
        if (each->thread)
            g_thread_join(g_steal_pointer(&each->thread));
        first = first ? first : each->failure;
    }
    if (first)
        g_propagate_error(error, g_error_copy(first));
    return !first;
}

bool qed_crew_free(qed_crew *crew)
{
    if (!crew)
        return true;
    qed_crew_stop(crew);
    qed_crew_stop(crew);
    qed_crew_wait(crew, NULL);
    bool freed = true;
    for (hand *each = crew->hands; each < crew->hands + crew->count; each++) {
        g_clear_error(&each->failure);
        if (qed_worker_free(each->worker))
            qed_device_free(each->device);
        else
            freed = false;
    }
    g_free(crew);
    return freed;
}
