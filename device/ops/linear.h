// Linear layers on packed weights, y = x * W' + bias, with what follows them fused in.
//
// A layer reads an operand: rows in the backend's precision, written by the operation before it.
// Each output is summed in one fixed order from its own row alone.
#pragma once

#include "device/ops/backend.h"

// Every width is a multiple of this.
enum { QED_WIDTH_STEP = 64 };

static inline int qed_round_up(int count, int step)
{
    return (count + step - 1) / step * step;
}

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

// A term that is added to y in f32: reduced[rows][rank] * expansion[rank][outputs].
typedef struct {
    qed_buffer *reduced, *expansion;
    int rank;
} qed_low_rank;

// A matrix of f32 with the given rows and columns, or its transpose.
typedef struct {
    qed_buffer *values;
    int rows, columns;
    bool transposed;
} qed_matrix;

// The inputs that share a scale, if they are grouped.
int qed_linear_group_width(const qed_linear *layer);

size_t qed_linear_packed_size(const qed_linear *layer);
// Says everything about the backend and shape that packed bytes depend on.
char *qed_linear_layout(const qed_linear *layer);

// Fills a new `layer->packed` from weights[outputs][inputs] and bias[outputs]. int8 also needs
// `moments`: the mean of each input, then its standard deviation.
void qed_linear_pack(qed_linear *layer, const float *weights, const float *bias,
                     const float *moments);

// Packs again, from the device. `weights` reads as [outputs][inputs], with zeros for inputs that it
// lacks. A NULL `bias` is zero. Without `moments`, int8 takes the inputs as they come.
void qed_linear_repack(const qed_linear *layer, qed_matrix weights, qed_buffer *bias,
                       qed_buffer *moments);

// to = x, which reads as [rows][inputs] in the same way. Its rows are a multiple of 16.
// Not for int8.
void qed_matrix_to_operand(qed_matrix x, qed_operand to);

size_t qed_operand_size(const qed_linear *layer, int rows);
size_t qed_panels_size(const qed_linear *layer, int rows);

// out[rows][outputs] += y
void qed_linear_add(qed_operand x, int rows, qed_buffer *out);
// out = y, laid out for qed_attention
void qed_linear_panels(qed_operand x, int rows, qed_buffer *out);
// Either of the above, or out[rows][outputs] = y or relu(y), with a low-rank term.
typedef enum { QED_SET_ROWS, QED_ADD_ROWS, QED_SET_RELU, QED_SET_PANELS } qed_destination;
void qed_linear_run(qed_operand x, qed_low_rank extra, int rows, qed_destination how,
                    qed_buffer *out);
// next = gelu(y)
void qed_linear_gelu(qed_operand x, int rows, qed_operand next);
