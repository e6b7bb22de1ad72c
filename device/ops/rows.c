#include "device/ops/rows.h"

#include "device/ops/operand.h"
#include "device/sources.h"

static void run(const qed_backend *backend, const char *name, int rows, int width, int padding,
                const qed_argument *arguments)
{
    g_autofree char *defines =
        g_strdup_printf("%s -DWIDTH=%d -DPADDING=%d", backend->defines, width, padding);
    qed_launch(backend->device, (qed_kernel){qed_source_rows, name, defines}, rows, 1, arguments);
}

void qed_to_operand(qed_buffer *x, int rows, qed_operand to)
{
    enum { BOUND_STEP = 2048, CPU_BLOCK = 16 };
    const qed_backend *backend = to.layer->backend;
    const int block = backend->device->info->kind == QED_CPU ? CPU_BLOCK : 1;
    run(backend, "to_operand", qed_divide_up(rows, block),
        qed_round_up(to.layer->inputs, BOUND_STEP), 0,
        ARGUMENTS(BUFFER(x), INTEGER(rows), INTEGER(block), OPERAND(to)));
}

void qed_layer_norm_to(const qed_norm *norm, qed_buffer *x, int rows, qed_buffer *out, qed_mix mix,
                       qed_operand next)
{
    static const qed_linear nowhere;
    if (!next.layer)
        next.layer = &nowhere;
    run(norm->backend, "layer_norm", rows, norm->width, norm->padding,
        ARGUMENTS(BUFFER(x), BUFFER(out), BUFFER(norm->affine), REAL(norm->epsilon),
                  BUFFER(mix.sum), REAL(mix.weight), OPERAND(next)));
}

void qed_layer_norm(const qed_norm *norm, qed_buffer *x, int rows, qed_mix mix, qed_operand next)
{
    qed_layer_norm_to(norm, x, rows, x, mix, next);
}

void qed_layer_norm_backward(const qed_norm *norm, qed_buffer *x, int rows, qed_buffer *d,
                             qed_mix d_mix, qed_buffer *d_x)
{
    run(norm->backend, "layer_norm_backward", rows, norm->width, norm->padding,
        ARGUMENTS(BUFFER(x), BUFFER(d), BUFFER(norm->affine), REAL(norm->epsilon),
                  BUFFER(d_mix.sum), REAL(d_mix.weight), BUFFER(d_x)));
}
