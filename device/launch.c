#include "device/internal.h"

static cl_kernel find_kernel(qed_device *device, qed_kernel wanted)
{
    g_autofree char *key = g_strconcat(wanted.name, " ", wanted.defines, NULL);
    cl_kernel kernel = g_hash_table_lookup(device->kernels, key);
    if (kernel)
        return kernel;
    cl_program program = qed_program(device, wanted.source, wanted.defines);
    if (!program)
        return NULL;
    cl_int status = CL_SUCCESS;
    kernel = clCreateKernel(program, wanted.name, &status);
    if (qed_check_status(device, status, "find a kernel"))
        g_hash_table_insert(device->kernels, g_steal_pointer(&key), kernel);
    return kernel;
}

void qed_launch(qed_device *device, qed_kernel kernel, int across, int down,
                const qed_argument *arguments)
{
    cl_kernel found = device->failure ? NULL : find_kernel(device, kernel);
    if (!found)
        return;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; arguments[i].size && status == CL_SUCCESS; i++)
        status = clSetKernelArg(found, i, arguments[i].size, &arguments[i].value);

    // No kernel shares memory between work-items, so other devices may group them as they like.
    const size_t global[2] = {(size_t)across, (size_t)down}, alone[2] = {1, 1};
    const size_t *local = device->info->kind == QED_CPU ? alone : NULL;
    if (status == CL_SUCCESS)
        status =
            clEnqueueNDRangeKernel(device->queue, found, 2, NULL, global, local, 0, NULL, NULL);
    if (status != CL_SUCCESS) {
        g_autofree char *action = g_strconcat("run the kernel ", kernel.name, NULL);
        qed_check_status(device, status, action);
    }
}
