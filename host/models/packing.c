#include "host/models/packing.h"

#include "device/cache.h"
#include "host/base/limits.h"

qed_linear qed_linear_for(const qed_config *config, qed_backend *backend, qed_linear_role role)
{
    return (qed_linear){
        .backend = backend,
        .outputs = qed_config_outputs(config, role),
        .inputs = qed_config_inputs(config, role),
        .grouped = role == QED_ATTENDED || role == QED_DOWN,
    };
}

static bool pack(const qed_weights *weights, int layer, qed_linear_role role, qed_linear *linear,
                 GError **error)
{
    g_autofree float *matrix = g_new(float, (size_t)linear->outputs * linear->inputs);
    g_autofree float *bias = g_new(float, linear->outputs);
    g_autofree float *moments = g_new(float, 2 * (size_t)linear->inputs);
    if (!qed_weights_linear(weights, layer, role, true, matrix, bias, error) ||
        (linear->backend->precision == QED_INT8 &&
         !qed_weights_moments(weights, layer, role, moments, error)))
        return false;
    qed_linear_pack(linear, matrix, bias, moments);
    return qed_device_wait(linear->backend->device, error);
}

static bool map_cached(const char *key, qed_linear *linear)
{
    qed_device *device = linear->backend->device;
    g_autoptr(GBytes) bytes = qed_cache_load(qed_device_cache_folder(device), "weights", key);
    if (!bytes || g_bytes_get_size(bytes) != qed_linear_packed_size(linear))
        return false;
    qed_buffer_free(linear->packed);
    linear->packed = qed_buffer_share(device, bytes);
    return true;
}

static bool keep_packed(const char *key, qed_linear *linear, GError **error)
{
    qed_device *device = linear->backend->device;
    const size_t size = qed_linear_packed_size(linear);
    g_autofree void *bytes = g_malloc(size);
    qed_buffer_read(device, linear->packed, bytes, size);
    if (!qed_device_wait(device, error))
        return false;
    qed_cache_store(qed_device_cache_folder(device), "weights", key, bytes, size);
    map_cached(key, linear);
    return true;
}

bool qed_load_linear(const qed_weights *weights, int layer, qed_linear_role role,
                     qed_linear *linear, GError **error)
{
    g_autofree char *source = qed_weights_key(weights);
    if (!source)
        return pack(weights, layer, role, linear, error);
    g_autofree char *layout = qed_linear_layout(linear);
    g_autofree char *key = g_strdup_printf("%s %d %d %s", source, layer, role, layout);
    return map_cached(key, linear) ||
           (pack(weights, layer, role, linear, error) && keep_packed(key, linear, error));
}

bool qed_check_fit(const qed_device *device, uint64_t needed, const char *way_out, GError **error)
{
    const qed_device_info *info = qed_device_describe(device);
    return needed <= info->memory ||
           qed_fail(error, QED_ERROR_MODEL,
                    "the model needs %.0f MiB, but device %u (%s) has %.0f MiB; %s",
                    (double)needed / QED_MIB, info->index, info->name,
                    (double)info->memory / QED_MIB, way_out);
}
