// The steps of training that work value by value on matrices of f32.
#pragma once

#include "device/device.h"

typedef struct {
    qed_device *device;
    int rows, width;
} qed_extent;

// A mask that depends only on each row's seed, the site and the column.
typedef struct {
    qed_buffer *seeds; // a uint32_t for each padded row
    int site;          // tells the places in a network apart
    float rate;
} qed_dropout;

// The bytes of a matrix, with the rows past its last that kernels may touch.
size_t qed_padded_size(int rows, int width);

// out = dropout(x) + residual, which may be NULL. `out` may be `x`.
void qed_apply_dropout(qed_extent extent, qed_dropout dropout, qed_buffer *x, qed_buffer *residual,
                       qed_buffer *out);

// out = gelu(x), and x becomes the derivative there.
void qed_gelu_and_slope(qed_extent extent, qed_buffer *x, qed_buffer *out);

// Carries the gradient `d` back through the ReLU that made the first `columns` of y.
void qed_relu_backward(qed_extent extent, int columns, qed_buffer *y, qed_buffer *d);

// x *= factors
void qed_multiply(qed_extent extent, qed_buffer *x, qed_buffer *factors);

// x = x * gain, plus shift if `shifted`. `affine` is gain[width], then shift[width].
void qed_scale_columns(qed_extent extent, qed_buffer *x, qed_buffer *affine, bool shifted);

// sums[offset + column] += the sum of that column of x
void qed_add_column_sums(qed_extent extent, qed_buffer *x, qed_buffer *sums, int offset);
// The same for the first `columns`, a multiple of 64.
void qed_add_first_column_sums(qed_extent extent, int columns, qed_buffer *x, qed_buffer *sums,
                               int offset);
