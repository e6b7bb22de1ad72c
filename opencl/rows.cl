// Kernels on whole rows of WIDTH floats, one row a work-item.
#include "operand.h"

#define VECTORS (WIDTH / 16)

KERNEL to_operand(global const float16 *rows, OPERAND_PARAMETERS)
{
    const int row = get_global_id(0);
    const operand to = OPERAND_FROM_PARAMETERS;
    float16 x[VECTORS];
    for (int v = 0; v < VECTORS; v++)
        x[v] = rows[(size_t)row * VECTORS + v];
    store_group(&to, row, 0, WIDTH / PANEL, x);
}

// x = row - its mean. Returns the factor that gives x a variance of one.
INLINE float centre(global const float16 *row, float epsilon, float16 *x)
{
    // Four sums at once keep the adders busy.
    float16 sum[4] = {0}, squares[4] = {0};
    for (int v = 0; v < VECTORS; v += 4)
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum[i] += row[v + i];
    const float mean = sum_of(sum[0] + sum[1] + sum[2] + sum[3]) / WIDTH;
    for (int v = 0; v < VECTORS; v += 4)
        UNROLLED_FOR (int i = 0; i < 4; i++) {
            x[v + i] = row[v + i] - mean;
            squares[i] += x[v + i] * x[v + i];
        }
    return 1 / sqrt(sum_of(squares[0] + squares[1] + squares[2] + squares[3]) / WIDTH + epsilon);
}

// Normalises `in` into `rows`, which may be the same; `affine` is gain[WIDTH], then bias[WIDTH].
// The result also goes, with `mix_weight`, into a running mix, and unless next_k is 0 into the next
// layer's operand.
KERNEL layer_norm(global const float16 *in, global float16 *rows, global const float16 *affine,
                  float epsilon, global float16 *mix, float mix_weight, OPERAND_PARAMETERS)
{
    const int row = get_global_id(0);
    float16 x[VECTORS];
    const float scale = centre(in + (size_t)row * VECTORS, epsilon, x);
    for (int v = 0; v < VECTORS; v++)
        rows[(size_t)row * VECTORS + v] = x[v] = x[v] * scale * affine[v] + affine[VECTORS + v];

    if (mix_weight != 0)
        for (int v = 0; v < VECTORS; v++)
            mix[(size_t)row * VECTORS + v] += mix_weight * x[v];
    if (next_k != 0) {
        const operand to = OPERAND_FROM_PARAMETERS;
        store_group(&to, row, 0, WIDTH / PANEL, x);
    }
}

// From the gradient `d` of layer_norm's output, to which the mix's is added first, to `d_in`. The
// input is replaced by the terms whose column sums are the gain's gradient.
KERNEL layer_norm_backward(global float16 *in, global float16 *d, global const float16 *affine,
                           float epsilon, global const float16 *d_mix, float mix_weight,
                           global float16 *d_in)
{
    const size_t at = get_global_id(0) * VECTORS;
    float16 x[VECTORS], sum = 0, along = 0;
    const float scale = centre(in + at, epsilon, x);
    if (mix_weight != 0)
        for (int v = 0; v < VECTORS; v++)
            d[at + v] += mix_weight * d_mix[at + v];
    for (int v = 0; v < VECTORS; v++) {
        x[v] *= scale;
        in[at + v] = d[at + v] * x[v];
        sum += d[at + v] * affine[v];
        along += in[at + v] * affine[v];
    }
    const float mean = sum_of(sum) / WIDTH, mean_along = sum_of(along) / WIDTH;
    for (int v = 0; v < VECTORS; v++)
        d_in[at + v] = (d[at + v] * affine[v] - mean - x[v] * mean_along) * scale;
}
