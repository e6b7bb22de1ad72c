// The small f32 layers of a model's heads, forward and backward.
#pragma once

#include "device/device.h"

typedef struct {
    qed_device *device;
    int outputs, inputs;
    bool squash;            // by tanh
    qed_buffer *parameters; // weights[outputs][inputs], then bias[outputs]
} qed_dense;

static inline int qed_dense_parameter_count(const qed_dense *layer)
{
    return layer->outputs * (layer->inputs + 1);
}

// out[i] = the mean of the rows of x from ranges[2i] up to ranges[2i + 1]
void qed_pool(qed_device *device, qed_buffer *x, int width, qed_buffer *ranges, int count,
              qed_buffer *out);

// Adds to d_x.
void qed_pool_backward(qed_device *device, qed_buffer *d_x, int width, qed_buffer *ranges,
                       int count, qed_buffer *d_out);

void qed_dense_forward(const qed_dense *layer, qed_buffer *x, int rows, qed_buffer *y);

// `dy` is the gradient before the layer's own tanh. Adds to `gradient`, which is laid out like its
// parameters.
void qed_dense_backward_layer(const qed_dense *layer, qed_buffer *x, qed_buffer *dy, int rows,
                              qed_buffer *gradient);
// If x came out of a tanh (`squashed`), dx is the gradient before it.
void qed_dense_backward_input(const qed_dense *layer, qed_buffer *x, bool squashed, qed_buffer *dy,
                              int rows, qed_buffer *dx);
