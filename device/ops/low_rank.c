#include "device/ops/low_rank.h"

#include "device/internal.h"
#include "device/sources.h"
#include "opencl/layout.h"

static qed_kernel named(const char *name)
{
    return (qed_kernel){qed_source_low_rank, name, ""};
}

void qed_factor_refresh(const qed_factor *factor)
{
    qed_launch(factor->device, named("transpose_factor"), factor->width / 16, factor->rank / 16,
               ARGUMENTS(BUFFER(factor->values), BUFFER(factor->transposed), INTEGER(factor->rank),
                         INTEGER(factor->width)));
}

void qed_factor_reduce(const qed_factor *factor, qed_buffer *x, int rows, qed_buffer *reduced)
{
    qed_launch(factor->device, named("reduce"), factor->rank / 16, qed_divide_up(rows, REDUCE_ROWS),
               ARGUMENTS(BUFFER(x), BUFFER(factor->transposed), BUFFER(reduced),
                         INTEGER(factor->rank), INTEGER(factor->width)));
}

void qed_factor_add_gradient(const qed_factor *factor, qed_buffer *reduced, qed_buffer *x, int rows)
{
    qed_launch(factor->device, named("add_factor_gradient"), factor->width / PANEL, 1,
               ARGUMENTS(BUFFER(reduced), BUFFER(x), BUFFER(factor->gradient), INTEGER(rows),
                         INTEGER(factor->rank), INTEGER(factor->width)));
}
