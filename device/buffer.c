#include "device/internal.h"

static qed_buffer *create(qed_device *device, cl_mem_flags flags, const void *data, size_t size)
{
    if (device->failure)
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(device->context, flags, size, (void *)data, &status);
    char action[64];
    g_snprintf(action, sizeof action, "allocate %.1f MiB", (double)size / (1 << 20));
    return qed_check_status(device, status, action) ? buffer : NULL;
}

qed_buffer *qed_buffer_new(qed_device *device, size_t size)
{
    // Drivers allocate lazily. Writing makes a shortage show now, not in the middle of a job.
    qed_buffer *buffer = create(device, CL_MEM_READ_WRITE, NULL, size);
    qed_buffer_zero(device, buffer, size);
    return buffer;
}

qed_buffer *qed_buffer_copy(qed_device *device, const void *data, size_t size)
{
    return create(device, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, data, size);
}

static void CL_CALLBACK release_bytes(G_GNUC_UNUSED cl_mem buffer, void *bytes)
{
    g_bytes_unref(bytes);
}

qed_buffer *qed_buffer_share(qed_device *device, GBytes *bytes)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    if (device->info->kind != QED_CPU)
        return create(device, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, data, size);
    qed_buffer *buffer = create(device, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, data, size);
    if (buffer)
        qed_check_status(
            device, clSetMemObjectDestructorCallback(buffer, release_bytes, g_bytes_ref(bytes)),
            "share memory");
    return buffer;
}

qed_buffer *qed_buffer_ref(qed_buffer *buffer)
{
    if (buffer)
        clRetainMemObject(buffer);
    return buffer;
}

void qed_buffer_free(qed_buffer *buffer)
{
    if (buffer)
        clReleaseMemObject(buffer);
}

void qed_buffer_write(qed_device *device, qed_buffer *buffer, const void *data, size_t size)
{
    if (!device->failure)
        qed_check_status(
            device,
            clEnqueueWriteBuffer(device->queue, buffer, CL_FALSE, 0, size, data, 0, NULL, NULL),
            "take data");
}

void qed_buffer_read(qed_device *device, qed_buffer *buffer, void *data, size_t size)
{
    if (!device->failure)
        qed_check_status(
            device,
            clEnqueueReadBuffer(device->queue, buffer, CL_FALSE, 0, size, data, 0, NULL, NULL),
            "return data");
}

void qed_buffer_zero(qed_device *device, qed_buffer *buffer, size_t size)
{
    static const cl_uint16 zeros;
    const size_t pattern = size % sizeof zeros == 0 ? sizeof zeros : 1;
    if (!device->failure)
        qed_check_status(
            device,
            clEnqueueFillBuffer(device->queue, buffer, &zeros, pattern, 0, size, 0, NULL, NULL),
            "clear memory");
}
