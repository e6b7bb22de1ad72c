#include "device/catalogue.h"

#include <CL/cl.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 256, MAX_TEXT = 1024 };

const char *qed_device_kind_name(qed_device_kind kind)
{
    return (const char *[]){"cpu", "accelerator", "gpu"}[kind];
}

static char *device_text(cl_device_id id, cl_device_info what)
{
    char text[MAX_TEXT] = "";
    clGetDeviceInfo(id, what, sizeof text - 1, text, NULL);
    return g_strdup(g_strstrip(text));
}

static cl_uint device_uint(cl_device_id id, cl_device_info what)
{
    cl_uint value = 0;
    clGetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

static cl_ulong device_ulong(cl_device_id id, cl_device_info what)
{
    cl_ulong value = 0;
    clGetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

static const char *why_unusable(const qed_device_info *info)
{
    if (!device_uint(info->id, CL_DEVICE_AVAILABLE))
        return "its driver reports it unavailable";
    if (!device_uint(info->id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (!device_uint(info->id, CL_DEVICE_ENDIAN_LITTLE))
        return "it is big-endian";
    if (g_str_has_prefix(info->version, "OpenCL 1.0") ||
        g_str_has_prefix(info->version, "OpenCL 1.1"))
        return "it is older than OpenCL 1.2";
    return NULL;
}

// QED_ISA names the most that may be used, to compare versions or to rule one out.
static bool find_best_isa(qed_isa *best, GError **error)
{
    const char *limit = g_getenv("QED_ISA");
    g_autoptr(GString) known = g_string_new(NULL);
    for (qed_isa isa = QED_ISA_PORTABLE; isa < QED_ISA_COUNT; isa++) {
        const char *name = qed_isa_describe(isa)->name;
        if (qed_host_has_isa(isa))
            *best = isa;
        if (limit && g_ascii_strcasecmp(limit, name) == 0)
            return true;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", name);
    }
    return !limit || !*limit ||
           qed_device_fail(error, QED_DEVICE_UNSUPPORTED, "QED_ISA is '%s', not one of %s", limit,
                           known->str);
}

static qed_device_info describe(cl_platform_id platform, cl_device_id id, unsigned index,
                                qed_isa cpu_isa)
{
    char platform_name[MAX_TEXT] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
    const cl_device_type type = device_ulong(id, CL_DEVICE_TYPE);
    qed_device_info info = {
        .index = index,
        .name = device_text(id, CL_DEVICE_NAME),
        .platform = g_strdup(platform_name),
        .version = device_text(id, CL_DEVICE_VERSION),
        .driver = device_text(id, CL_DRIVER_VERSION),
        .kind = type & CL_DEVICE_TYPE_GPU   ? QED_GPU
                : type & CL_DEVICE_TYPE_CPU ? QED_CPU
                                            : QED_ACCELERATOR,
        .compute_units = device_uint(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .megahertz = device_uint(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .memory = device_ulong(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer = device_ulong(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .shares_host_memory = device_uint(id, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .id = id,
    };
    info.isa = info.kind == QED_CPU ? cpu_isa : QED_ISA_PORTABLE;
    info.unusable = why_unusable(&info);
    return info;
}

static void clear_info(void *element)
{
    qed_device_info *info = element;
    g_free(info->name);
    g_free(info->platform);
    g_free(info->version);
    g_free(info->driver);
}

static void list_platform(cl_platform_id platform, qed_isa cpu_isa, GArray *devices)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < MIN(count, MAX_DEVICES); i++) {
        const qed_device_info info = describe(platform, ids[i], devices->len, cpu_isa);
        g_array_append_val(devices, info);
    }
}

GArray *qed_list_devices(GError **error)
{
    qed_isa cpu_isa = QED_ISA_PORTABLE;
    if (!find_best_isa(&cpu_isa, error))
        return NULL;
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(qed_device_info));
    g_array_set_clear_func(devices, clear_info);
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) == CL_SUCCESS)
        for (cl_uint i = 0; i < MIN(count, MAX_PLATFORMS); i++)
            list_platform(platforms[i], cpu_isa, devices);
    if (devices->len > 0)
        return g_steal_pointer(&devices);
    qed_device_fail(error, QED_DEVICE_MISSING,
                    "no OpenCL device found; install your GPU's OpenCL driver or, to run on the "
                    "CPU, the package pocl-opencl-icd%s",
                    count > 0 ? "; if that is installed, set POCL_CACHE_DIR to a writable folder"
                              : "");
    return NULL;
}

static bool matches(const qed_device_info *info, const char *selector)
{
    // A number of three digits or more is part of a name, such as 4090.
    guint64 index = 0;
    if (g_ascii_string_to_unsigned(selector, 10, 0, 99, &index, NULL))
        return index == info->index;
    for (qed_device_kind kind = QED_CPU; kind <= QED_GPU; kind++)
        if (g_ascii_strcasecmp(selector, qed_device_kind_name(kind)) == 0)
            return kind == info->kind;
    g_autofree char *name = g_ascii_strdown(info->name, -1);
    g_autofree char *part = g_ascii_strdown(selector, -1);
    return strstr(name, part) != NULL;
}

static bool is_better(const qed_device_info *a, const qed_device_info *b)
{
    if (!a->unusable != !b->unusable)
        return !a->unusable;
    if (a->kind != b->kind)
        return a->kind > b->kind;
    if (a->shares_host_memory != b->shares_host_memory)
        return !a->shares_host_memory; // a card of its own beats an integrated GPU
    return (uint64_t)a->compute_units * a->megahertz > (uint64_t)b->compute_units * b->megahertz;
}

const qed_device_info *qed_choose_device(const GArray *devices, const char *selector,
                                         GError **error)
{
    const qed_device_info *best = NULL;
    for (unsigned i = 0; i < devices->len; i++) {
        const qed_device_info *info = &g_array_index(devices, qed_device_info, i);
        if ((!selector || matches(info, selector)) && (!best || is_better(info, best)))
            best = info;
    }
    if (!best)
        qed_device_fail(error, QED_DEVICE_MISSING,
                        "no OpenCL device matches '%s'; 'qed devices' lists them", selector);
    else if (best->unusable)
        qed_device_fail(error, QED_DEVICE_UNSUPPORTED, "cannot use device %u (%s): %s", best->index,
                        best->name, best->unusable);
    return best && !best->unusable ? best : NULL;
}
