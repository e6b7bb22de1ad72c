#include "device/ops/self_check.h"

#include "device/cache.h"
#include "device/internal.h"
#include "device/ops/layer.h"
#include "device/ops/trial.h"
#include "device/sources.h"

static bool run_trials(qed_backend *backend, qed_model_shape model, GError **error)
{
    const bool attends = model.head_width > 0, fuses = attends && qed_can_fuse_layer(backend);
    const struct {
        const char *name;
        qed_trial *run;
        bool needed;
    } trials[] = {
        {"matrix product", qed_trial_linear, true},    {"GELU", qed_trial_gelu, attends},
        {"layer norm", qed_trial_layer_norm, attends}, {"attention", qed_trial_attention, attends},
        {"whole layer", qed_trial_layer, fuses},       {"GRU", qed_trial_gru, !attends},
    };
    const qed_trial_shape shape = {19, model.width, fuses ? model.inner_width : 128,
                                   model.head_width};
    const qed_device_info *info = backend->device->info;
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
        const double off = trials[i].needed ? trials[i].run(backend, shape) : 0;
        if (!qed_device_wait(backend->device, error))
            return false;
        if (!(off <= qed_trial_tolerance(backend->precision)))
            return qed_device_fail(
                error, QED_DEVICE_FAULT, "device %u (%s): the %s %s %s is wrong by %.2g%%",
                info->index, info->name, qed_backend_name(backend),
                qed_precision_names[backend->precision], trials[i].name, 100 * off);
    }
    return true;
}

bool qed_self_check(qed_backend *backend, qed_model_shape shape, GError **error)
{
    const qed_device *device = backend->device;
    // CLBlast can change without our knowing, so it is checked every time.
    const char *folder = backend->clblast ? NULL : device->cache_folder;
    g_autofree char *key = g_strdup_printf(
        "%s\n%d %d %d %s\n%s%s%s%s%s%s", device->identity, shape.width, shape.head_width,
        shape.inner_width, backend->defines, qed_source_pack, qed_source_linear, qed_source_rows,
        qed_source_attention, qed_source_layer, qed_source_gru);
    g_autoptr(GBytes) passed = qed_cache_load(folder, "checks", key);
    if (passed)
        return true;
    if (!backend->clblast)
        qed_device_notice(device, "compiling and checking the %s %s kernels for this device",
                          qed_backend_name(backend), qed_precision_names[backend->precision]);
    if (!run_trials(backend, shape, error))
        return false;
    qed_cache_store(folder, "checks", key, "passed", sizeof "passed");
    return true;
}
