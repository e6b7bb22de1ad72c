#include "device/ops/elements.h"

#include "device/ops/operand.h"
#include "device/sources.h"
#include "opencl/layout.h"

static qed_kernel named(const char *name)
{
    return (qed_kernel){qed_source_elements, name, ""};
}

size_t qed_padded_size(int rows, int width)
{
    return sizeof(float) * PADDED_ROWS(rows) * width;
}

void qed_apply_dropout(qed_extent extent, qed_dropout dropout, qed_buffer *x, qed_buffer *residual,
                       qed_buffer *out)
{
    qed_launch(extent.device, named("dropout"), extent.rows, 1,
               ARGUMENTS(BUFFER(x), BUFFER(residual), BUFFER(out), INTEGER(extent.width),
                         DROPOUT(dropout)));
}

void qed_gelu_and_slope(qed_extent extent, qed_buffer *x, qed_buffer *out)
{
    qed_launch(extent.device, named("gelu_and_slope"), extent.rows, 1,
               ARGUMENTS(BUFFER(x), BUFFER(out), INTEGER(extent.width)));
}

void qed_relu_backward(qed_extent extent, int columns, qed_buffer *y, qed_buffer *d)
{
    qed_launch(extent.device, named("relu_backward"), extent.rows, 1,
               ARGUMENTS(BUFFER(d), BUFFER(y), INTEGER(extent.width), INTEGER(columns)));
}

void qed_multiply(qed_extent extent, qed_buffer *x, qed_buffer *factors)
{
    qed_launch(extent.device, named("multiply"), extent.rows, 1,
               ARGUMENTS(BUFFER(x), BUFFER(factors), INTEGER(extent.width)));
}

void qed_scale_columns(qed_extent extent, qed_buffer *x, qed_buffer *affine, bool shifted)
{
    qed_launch(extent.device, named("scale_columns"), extent.rows, 1,
               ARGUMENTS(BUFFER(x), BUFFER(affine), INTEGER(extent.width), INTEGER(shifted)));
}

void qed_add_first_column_sums(qed_extent extent, int columns, qed_buffer *x, qed_buffer *sums,
                               int offset)
{
    qed_launch(extent.device, named("add_column_sums"), columns / PANEL, 1,
               ARGUMENTS(BUFFER(x), BUFFER(sums), INTEGER(offset), INTEGER(extent.rows),
                         INTEGER(extent.width)));
}

void qed_add_column_sums(qed_extent extent, qed_buffer *x, qed_buffer *sums, int offset)
{
    qed_add_first_column_sums(extent, extent.width, x, sums, offset);
}
