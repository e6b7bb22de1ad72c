// Linear layers on packed weights, y = x * W' + bias, with what follows them fused in.
//
// A layer reads an operand: rows in the backend's precision, written by the operation before it.
// Each output is summed in one fixed order from its own row alone.
#pragma once

#include "device/ops/backend.h"

// Every width is a multiple of this.
enum { QED_WIDTH_STEP = 64 };

typedef struct {
    qed_backend *backend;
    int outputs, inputs;
    // Whether int8 inputs have several scales a row, as attention and GELU write them, or one.
    bool grouped;
    qed_buffer *packed;
} qed_linear;

// The input of a layer, and the buffer that holds it.
typedef struct {
    const qed_linear *layer;
    qed_buffer *rows;
} qed_operand;

size_t qed_linear_packed_size(const qed_linear *layer);
// Says everything about the backend and shape that packed bytes depend on.
char *qed_linear_layout(const qed_linear *layer);

// Fills a new `layer->packed` from weights[outputs][inputs] and bias[outputs]. int8 also needs
// `moments`: the mean of each input, then its standard deviation.
void qed_linear_pack(qed_linear *layer, const float *weights, const float *bias,
                     const float *moments);

size_t qed_operand_size(const qed_linear *layer, int rows);
size_t qed_panels_size(const qed_linear *layer, int rows);

// out[rows][outputs] += y
void qed_linear_add(qed_operand x, int rows, qed_buffer *out);
// out = y, laid out for qed_attention
void qed_linear_panels(qed_operand x, int rows, qed_buffer *out);
// next = gelu(y)
void qed_linear_gelu(qed_operand x, int rows, qed_operand next);
