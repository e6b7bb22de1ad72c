// Operations on whole rows of f32.
#pragma once

#include "device/ops/linear.h"

// to = x[rows][inputs]
void qed_to_operand(qed_buffer *x, int rows, qed_operand to);

typedef struct {
    qed_backend *backend;
    int width;
    float epsilon;
    qed_buffer *affine; // gain[width], then bias[width]
    int padding;        // values of a row that do not count: zeros, with a gain and bias of zero
} qed_norm;

// A weighted sum of several layers' outputs. A weight of 0 leaves it alone.
typedef struct {
    qed_buffer *sum;
    float weight;
} qed_mix;

// Normalises x[rows][width] in place, adds the result to `mix`, and writes it to `next` unless
// that has no layer.
void qed_layer_norm(const qed_norm *norm, qed_buffer *x, int rows, qed_mix mix, qed_operand next);
// The same, but keeps x and writes `out`.
void qed_layer_norm_to(const qed_norm *norm, qed_buffer *x, int rows, qed_buffer *out, qed_mix mix,
                       qed_operand next);

// Adds the gradient `d_mix` of the mix to `d`, that of the output, and gives `d_x`. Overwrites x
// with the terms whose column sums are the gain's gradient.
void qed_layer_norm_backward(const qed_norm *norm, qed_buffer *x, int rows, qed_buffer *d,
                             qed_mix d_mix, qed_buffer *d_x);
