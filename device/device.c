#include "device/internal.h"

#include <clblast_c.h>

static bool is_out_of_memory(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
           status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

bool qed_check_status(qed_device *device, cl_int status, const char *action)
{
    const bool memory = is_out_of_memory(status);
    if (status != CL_SUCCESS && !device->failure)
        qed_device_fail(&device->failure, memory ? QED_DEVICE_MEMORY : QED_DEVICE_FAULT,
                        "device %u (%s): cannot %s: %sOpenCL error %d", device->info->index,
                        device->info->name, action, memory ? "out of memory, " : "", status);
    return !device->failure;
}

void qed_device_notice(const qed_device *device, const char *format, ...)
{
    if (!device->options.notice)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    device->options.notice(device->options.context, message);
}

static void release_program(void *program)
{
    clReleaseProgram(program);
}

static void release_kernel(void *kernel)
{
    clReleaseKernel(kernel);
}

qed_device *qed_device_open(const qed_device_options *options, GError **error)
{
    g_autoptr(qed_device) device = g_new0(qed_device, 1);
    device->options = *options;
    device->cache_folder = g_strdup(options->cache_folder);
    device->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_program);
    device->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_kernel);
    device->catalogue = qed_list_devices(error);
    if (device->catalogue)
        device->info = qed_choose_device(device->catalogue, options->selector, error);
    if (!device->info)
        return NULL;

    const qed_device_info *info = device->info;
    device->identity =
        g_strjoin("\n", info->platform, info->name, info->version, info->driver, NULL);
    cl_int status = CL_SUCCESS;
    device->context = clCreateContext(NULL, 1, &device->info->id, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        device->queue = clCreateCommandQueue(device->context, device->info->id, 0, &status);
    qed_check_status(device, status, "open it");
    return qed_device_wait(device, error) ? g_steal_pointer(&device) : NULL;
}

void qed_device_free(qed_device *device)
{
    if (!device)
        return;
    if (device->queue) {
        clFinish(device->queue);
        clReleaseCommandQueue(device->queue);
    }
    // Left to itself, CLBlast releases its programs at exit, when the driver may be gone.
    if (device->clblast_ready)
        CLBlastClearCache();
    g_hash_table_unref(device->kernels);
    g_hash_table_unref(device->programs);
    if (device->context)
        clReleaseContext(device->context);
    if (device->catalogue)
        g_array_unref(device->catalogue);
    g_clear_error(&device->failure);
    g_free(device->cache_folder);
    g_free(device->identity);
    g_free(device);
}

const qed_device_info *qed_device_describe(const qed_device *device)
{
    return device->info;
}

const char *qed_device_cache_folder(const qed_device *device)
{
    return device->cache_folder;
}

static bool report(const qed_device *device, GError **error)
{
    if (device->failure)
        g_propagate_error(error, g_error_copy(device->failure));
    return !device->failure;
}

bool qed_device_wait(qed_device *device, GError **error)
{
    if (device->queue)
        qed_check_status(device, clFinish(device->queue), "finish its work");
    return report(device, error);
}

qed_fence *qed_fence_new(qed_device *device)
{
    cl_event event = NULL;
    qed_check_status(device, clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &event), "queue");
    qed_check_status(device, clFlush(device->queue), "start its work");
    return event;
}

bool qed_fence_wait(qed_device *device, qed_fence **fence, GError **error)
{
    cl_event event = g_steal_pointer(fence);
    if (!event)
        return qed_device_wait(device, error);
    qed_check_status(device, clWaitForEvents(1, &event), "finish its work");
    clReleaseEvent(event);
    return report(device, error);
}
