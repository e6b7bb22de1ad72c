// The small f32 layers of a model's heads, on weights as they are stored: W[n][k], then bias[n].
#include "vector.h"

// out[i][width] = the mean of rows ranges[2i] to ranges[2i + 1]. One work-item a range.
KERNEL pool(global const float16 *rows, global const int *ranges, global float16 *out, int width)
{
    const int i = get_global_id(0), vectors = width / 16;
    const int begin = ranges[2 * i], end = ranges[2 * i + 1];
    out += (size_t)i * vectors;
    for (int v = 0; v < vectors; v++)
        out[v] = 0;
    for (int row = begin; row < end; row++)
        for (int v = 0; v < vectors; v++)
            out[v] += rows[(size_t)row * vectors + v] * (1.0f / (end - begin));
}

// Adds each of d_out's rows, shared evenly, to the rows that were pooled into it.
KERNEL pool_backward(global float16 *d_rows, global const int *ranges, global const float16 *d_out,
                     int width)
{
    const int i = get_global_id(0), vectors = width / 16;
    const int begin = ranges[2 * i], end = ranges[2 * i + 1];
    for (int row = begin; row < end; row++)
        for (int v = 0; v < vectors; v++)
            d_rows[(size_t)row * vectors + v] +=
                d_out[(size_t)i * vectors + v] * (1.0f / (end - begin));
}

// y[rows][n] = x[rows][k] * W' + bias, or its tanh. A work-item makes one output of `block` rows.
KERNEL dense(global const float16 *x, global const float *layer, global float *y, int rows, int n,
             int k, int squash, int block)
{
    const int column = get_global_id(0), first = get_global_id(1) * block, vectors = k / 16;
    global const float16 *w = (global const float16 *)layer + (size_t)column * vectors;
    for (int row = first; row < min(rows, first + block); row++) {
        float16 sum[4] = {0};
        for (int v = 0; v < vectors; v += 4)
            UNROLLED_FOR (int i = 0; i < 4; i++)
                sum[i] += x[(size_t)row * vectors + v + i] * w[v + i];
        const float z = sum_of(sum[0] + sum[1] + sum[2] + sum[3]) + layer[(size_t)n * k + column];
        y[(size_t)row * n + column] = squash ? tanh(z) : z;
    }
}

// Adds to the gradient of W and bias, from dy, the gradient before any tanh. A work-item makes 64
// weights of one output.
KERNEL dense_backward_layer(global const float16 *x, global const float *dy, global float *gradient,
                            int rows, int n, int k)
{
    const int v = get_global_id(0) * 4, column = get_global_id(1), vectors = k / 16;
    global float16 *weights = (global float16 *)gradient + (size_t)column * vectors + v;
    float16 sum[4] = {weights[0], weights[1], weights[2], weights[3]};
    float bias = 0;
    for (int row = 0; row < rows; row++) {
        const float d = dy[(size_t)row * n + column];
        bias += d;
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum[i] += d * x[(size_t)row * vectors + v + i];
    }
    UNROLLED_FOR (int i = 0; i < 4; i++)
        weights[i] = sum[i];
    if (v == 0)
        gradient[(size_t)n * k + column] += bias;
}

// dx[rows][k] = dy * W, carried back through the tanh that made x if `squashed`. A work-item makes
// 64 values of one row.
KERNEL dense_backward_input(global const float16 *x, global const float *dy,
                            global const float16 *layer, global float16 *dx, int n, int k,
                            int squashed)
{
    const int row = get_global_id(0), v = get_global_id(1) * 4, vectors = k / 16;
    const size_t at = (size_t)row * vectors + v;
    float16 sum[4] = {0};
    for (int column = 0; column < n; column++)
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum[i] += dy[(size_t)row * n + column] * layer[(size_t)column * vectors + v + i];
    UNROLLED_FOR (int i = 0; i < 4; i++)
        dx[at + i] = squashed ? sum[i] * (1 - x[at + i] * x[at + i]) : sum[i];
}
