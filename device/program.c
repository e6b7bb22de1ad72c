// Compiles kernel families, and keeps the binaries between runs.
#include "device/cache.h"
#include "device/internal.h"

#include <string.h>

static cl_program from_binary(const qed_device *device, GBytes *binary, const char *options)
{
    size_t size = 0;
    const unsigned char *data = g_bytes_get_data(binary, &size);
    const cl_device_id *id = &device->info->id;
    cl_program program =
        clCreateProgramWithBinary(device->context, 1, id, &size, &data, NULL, NULL);
    if (program && clBuildProgram(program, 1, id, options, NULL, NULL) != CL_SUCCESS)
        clReleaseProgram(g_steal_pointer(&program));
    return program;
}

static void report_build_failure(qed_device *device, cl_program program, const char *options)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->info->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    clGetProgramBuildInfo(program, device->info->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *first_error = strstr(log, "error");
    const char *cause = first_error ? first_error : log;
    qed_device_fail(&device->failure, QED_DEVICE_FAULT,
                    "device %u (%s): cannot compile kernels with '%s': %.*s", device->info->index,
                    device->info->name, options, (int)strcspn(cause, "\n"), cause);
}

static cl_program from_source(qed_device *device, const char *source, const char *options)
{
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (!qed_check_status(device, status, "load kernels"))
        return NULL;
    if (clBuildProgram(program, 1, &device->info->id, options, NULL, NULL) != CL_SUCCESS) {
        report_build_failure(device, program, options);
        clReleaseProgram(g_steal_pointer(&program));
    }
    return program;
}

static void keep_binary(const qed_device *device, cl_program program, const char *key)
{
    size_t size = 0;
    if (!device->cache_folder ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return;
    g_autofree void *binary = g_try_malloc(size);
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        qed_cache_store(device->cache_folder, "programs", key, binary, size);
}

static cl_program build(qed_device *device, const char *source, const char *defines)
{
    const qed_device_info *info = device->info;
    g_autofree char *options = g_strjoin(" ", "-cl-std=CL1.2 -w", defines,
                                         info->kind == QED_CPU ? "-DON_CPU" : NULL, NULL);
    g_autofree char *key = g_strjoin("\n", device->identity, options, source, NULL);
    g_autoptr(GBytes) binary = qed_cache_load(device->cache_folder, "programs", key);
    cl_program program = binary ? from_binary(device, binary, options) : NULL;
    if (program)
        return program;
    program = from_source(device, source, options);
    if (program)
        keep_binary(device, program, key);
    return program;
}

cl_program qed_program(qed_device *device, const char *source, const char *defines)
{
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)source, defines);
    cl_program program = g_hash_table_lookup(device->programs, key);
    if (!program && (program = build(device, source, defines)))
        g_hash_table_insert(device->programs, g_steal_pointer(&key), program);
    return program;
}
