#include "device/ops/clblast.h"

#include "device/internal.h"

#include <clblast_c.h>

// CLBlast picks between two kernels by the size of the product. Keeping to the one for large
// products makes a row's rounding the same in every batch.
static CLBlastStatusCode keep_to_one_kernel(const qed_device *device)
{
    const char *names[] = {"XGEMM_MIN_INDIRECT_SIZE"};
    const size_t values[] = {0};
    return CLBlastOverrideParameters(device->info->id, "GemmRoutine", CLBlastPrecisionSingle, 1,
                                     names, values);
}

void qed_clblast_multiply(qed_device *device, qed_buffer *x, qed_buffer *w, size_t w_offset,
                          qed_buffer *y, int rows, int n, int k)
{
    if (!device->clblast_ready)
        device->clblast_ready =
            qed_check_status(device, keep_to_one_kernel(device), "set up CLBlast");
    if (device->failure)
        return;
    const CLBlastStatusCode status =
        CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, rows, n, k, 1,
                     x, 0, k, w, w_offset, k, 0, y, 0, n, &device->queue, NULL);
    qed_check_status(device, status, "run CLBlast's matrix product");
}
