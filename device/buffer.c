#include "device/internal.h"

#include <sys/mman.h>

// Below this, mapping pages costs more than writing zeros.
enum { LEAST_MAPPED = 1 << 18 };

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

static void CL_CALLBACK release_bytes(G_GNUC_UNUSED cl_mem buffer, void *bytes)
{
    g_bytes_unref(bytes);
}

// The device works on the bytes themselves, and keeps them alive.
static qed_buffer *wrap(qed_device *device, cl_mem_flags access, GBytes *bytes)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    qed_buffer *buffer = create(device, access | CL_MEM_USE_HOST_PTR, data, size);
    if (buffer)
        qed_check_status(
            device, clSetMemObjectDestructorCallback(buffer, release_bytes, g_bytes_ref(bytes)),
            "share memory");
    return buffer;
}

typedef struct {
    void *start;
    size_t size;
} mapping;

static void unmap(void *pages)
{
    munmap(((mapping *)pages)->start, ((mapping *)pages)->size);
    g_free(pages);
}

// Zeros that cost nothing until they are touched, so that room for a full batch does not slow the
// answer to one pair. NULL if the system has none.
static GBytes *map_zeros(size_t size)
{
    const mapping pages = {
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size};
    return pages.start == MAP_FAILED ? NULL
                                     : g_bytes_new_with_free_func(pages.start, size, unmap,
                                                                  g_memdup2(&pages, sizeof pages));
}

qed_buffer *qed_buffer_new(qed_device *device, size_t size)
{
    g_autoptr(GBytes) zeros =
        device->info->kind == QED_CPU && size >= LEAST_MAPPED ? map_zeros(size) : NULL;
    if (zeros)
        return wrap(device, CL_MEM_READ_WRITE, zeros);
    // Drivers allocate lazily. Writing makes a shortage show now, not in the middle of a job.
    qed_buffer *buffer = create(device, CL_MEM_READ_WRITE, NULL, size);
    qed_buffer_zero(device, buffer, size);
    return buffer;
}

qed_buffer *qed_buffer_copy(qed_device *device, const void *data, size_t size)
{
    return create(device, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, data, size);
}

qed_buffer *qed_buffer_share(qed_device *device, GBytes *bytes)
{
    if (device->info->kind == QED_CPU)
        return wrap(device, CL_MEM_READ_ONLY, bytes);
    return create(device, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, g_bytes_get_data(bytes, NULL),
                  g_bytes_get_size(bytes));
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
