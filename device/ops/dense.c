#include "device/ops/dense.h"

#include "device/internal.h"
#include "device/sources.h"

enum { CPU_BLOCK = 32 };

static qed_kernel named(const char *name)
{
    return (qed_kernel){qed_source_dense, name, ""};
}

void qed_pool(qed_device *device, qed_buffer *x, int width, qed_buffer *ranges, int count,
              qed_buffer *out)
{
    qed_launch(device, named("pool"), count, 1,
               ARGUMENTS(BUFFER(x), BUFFER(ranges), BUFFER(out), INTEGER(width)));
}

void qed_pool_backward(qed_device *device, qed_buffer *d_x, int width, qed_buffer *ranges,
                       int count, qed_buffer *d_out)
{
    qed_launch(device, named("pool_backward"), count, 1,
               ARGUMENTS(BUFFER(d_x), BUFFER(ranges), BUFFER(d_out), INTEGER(width)));
}

void qed_dense_forward(const qed_dense *layer, qed_buffer *x, int rows, qed_buffer *y)
{
    const int block = layer->device->info->kind == QED_CPU ? CPU_BLOCK : 1;
    qed_launch(layer->device, named("dense"), layer->outputs, qed_divide_up(rows, block),
               ARGUMENTS(BUFFER(x), BUFFER(layer->parameters), BUFFER(y), INTEGER(rows),
                         INTEGER(layer->outputs), INTEGER(layer->inputs), INTEGER(layer->squash),
                         INTEGER(block)));
}

void qed_dense_backward_layer(const qed_dense *layer, qed_buffer *x, qed_buffer *dy, int rows,
                              qed_buffer *gradient)
{
    qed_launch(layer->device, named("dense_backward_layer"), layer->inputs / 64, layer->outputs,
               ARGUMENTS(BUFFER(x), BUFFER(dy), BUFFER(gradient), INTEGER(rows),
                         INTEGER(layer->outputs), INTEGER(layer->inputs)));
}

void qed_dense_backward_input(const qed_dense *layer, qed_buffer *x, bool squashed, qed_buffer *dy,
                              int rows, qed_buffer *dx)
{
    qed_launch(layer->device, named("dense_backward_input"), rows, layer->inputs / 64,
               ARGUMENTS(BUFFER(x), BUFFER(dy), BUFFER(layer->parameters), BUFFER(dx),
                         INTEGER(layer->outputs), INTEGER(layer->inputs), INTEGER(squashed)));
}
