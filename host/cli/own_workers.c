#include "host/cli/own_workers.h"

#include "host/base/limits.h"

// Returns pointers into `catalogue`.
static GPtrArray *choose_devices(const GArray *catalogue, char *const *selectors, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (unsigned i = 0; !selectors && i < catalogue->len; i++)
        if (!g_array_index(catalogue, qed_device_info, i).unusable)
            g_ptr_array_add(chosen, &g_array_index(catalogue, qed_device_info, i));
    for (; selectors && *selectors; selectors++) {
        const qed_device_info *device = qed_choose_device(catalogue, *selectors, error);
        if (!device)
            return NULL;
        g_ptr_array_add(chosen, (void *)device);
    }
    if (chosen->len == 0)
        qed_choose_device(catalogue, NULL, error); // says why
    return chosen->len > 0 ? g_steal_pointer(&chosen) : NULL;
}

static char **make_command(const char *program, const qed_compute_options *compute,
                           const qed_device_info *device, unsigned sharers, const char *key_path)
{
    g_autofree char *index = g_strdup_printf("%u", device->index);
    g_autofree char *memory =
        g_strdup_printf("%" G_GUINT64_FORMAT, MAX(device->memory / sharers / QED_MIB, 1));
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, program, "worker", "--device", index, "--memory", memory,
                            "--gemm", qed_gemm_names[compute->compute.gemm], NULL);
    if (key_path)
        g_strv_builder_add_many(command, "--key", key_path, "--server-key", key_path, NULL);
    return g_strv_builder_end(command);
}

// Workers that share a CPU share its cores.
static char **share_cores(char **environment, unsigned cores)
{
    g_autofree char *count = g_strdup_printf("%u", MAX(cores, 1));
    environment = g_environ_setenv(environment, "POCL_MAX_PTHREAD_COUNT", count, false);
    return g_environ_setenv(environment, "POCL_CPU_MAX_CU_COUNT", count, false);
}

bool qed_own_workers_init(qed_own_workers *workers, const qed_compute_options *compute, int count,
                          const char *key_path, GError **error)
{
    workers->commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    workers->environment = g_environ_unsetenv(g_get_environ(), "NOTIFY_SOCKET");
    if (count == 0)
        return true;
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    g_autoptr(GArray) catalogue = program ? qed_list_devices(error) : NULL;
    g_autoptr(GPtrArray) devices =
        catalogue ? choose_devices(catalogue, compute->devices, error) : NULL;
    if (!devices)
        return false;
    const unsigned total = count < 0 ? devices->len : (unsigned)count;
    for (unsigned i = 0; i < total; i++) {
        const qed_device_info *device = devices->pdata[i % devices->len];
        unsigned sharers = 1;
        for (unsigned other = 0; other < total; other++)
            sharers += other != i && devices->pdata[other % devices->len] == device;
        if (device->kind == QED_CPU && sharers > 1)
            workers->environment =
                share_cores(workers->environment, device->compute_units / sharers);
        g_ptr_array_add(workers->commands,
                        make_command(program, compute, device, sharers, key_path));
    }
    return true;
}

void qed_own_workers_clear(qed_own_workers *workers)
{
    if (workers->commands)
        g_ptr_array_unref(workers->commands);
    g_strfreev(workers->environment);
}
