#include "host/cli/launch.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static void leave(int status, void *ranks)
{
    qed_ranks_leave(ranks, status);
}

bool qed_join_launch(qed_ranks *ranks, GError **error)
{
    static qed_ranks joined;
    const bool has_joined = qed_ranks_join(&joined, error);
    on_exit(leave, &joined);
    *ranks = joined;
    return has_joined;
}

// PoCL starts a thread for every core of the node, whatever this rank is bound to. It reads these
// when it is first called.
static void share_cores(const qed_ranks *ranks)
{
    int cores = MAX(1, (int)sysconf(_SC_NPROCESSORS_ONLN) / ranks->count_on_node);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = MIN(cores, CPU_COUNT(&allowed));
    g_autofree char *count = g_strdup_printf("%d", cores);
    g_setenv("POCL_MAX_PTHREAD_COUNT", count, false);
    g_setenv("POCL_CPU_MAX_CU_COUNT", count, false);
}

// Their numbers. A slower kind of device would only hold the others up.
static char **list_best_devices(GError **error)
{
    g_autoptr(GArray) all = qed_list_devices(error);
    const qed_device_info *best = all ? qed_choose_device(all, NULL, error) : NULL;
    if (!best)
        return NULL;
    GPtrArray *numbers = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        const qed_device_info *each = &g_array_index(all, qed_device_info, i);
        if (!each->unusable && each->kind == best->kind &&
            each->shares_host_memory == best->shares_host_memory &&
            g_str_equal(each->platform, best->platform))
            g_ptr_array_add(numbers, g_strdup_printf("%u", each->index));
    }
    g_ptr_array_add(numbers, NULL);
    return (char **)g_ptr_array_free(numbers, false);
}

bool qed_open_rank_device(qed_compute_options *options, const qed_ranks *ranks, GError **error)
{
    if (ranks->count <= 1)
        return qed_compute_open(options, error);
    share_cores(ranks);
    if (!qed_compute_check(options, error) ||
        (!options->devices && !(options->devices = list_best_devices(error))))
        return false;
    const char *own = options->devices[ranks->rank_on_node % g_strv_length(options->devices)];
    if (!(options->compute.device = qed_open_device(own, qed_console(), error)))
        return false;
    const qed_device_info *device = qed_device_describe(options->compute.device);
    qed_report_notice(qed_console(), "rank %d of %d runs on %s, device %u (%s)", ranks->rank,
                      ranks->count, g_get_host_name(), device->index, device->name);
    return true;
}
