// Layer norm on a row of WIDTH floats.
#include "operand.h"

#define VECTORS (WIDTH / 16)

// So many of a row's values are padding: zeros, with a gain and bias of zero.
#ifndef PADDING
#define PADDING 0
#endif
#define COUNTED (WIDTH - PADDING)

// x = row - its mean. Returns the factor that gives x a variance of one.
INLINE float centre(global const float16 *row, float epsilon, float16 *x)
{
    // Four sums at once keep the adders busy.
    float16 sum[4] = {0}, squares[4] = {0};
    for (int v = 0; v < VECTORS; v += 4)
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum[i] += row[v + i];
    const float mean = sum_of(sum[0] + sum[1] + sum[2] + sum[3]) / COUNTED;
    for (int v = 0; v < VECTORS; v += 4)
        UNROLLED_FOR (int i = 0; i < 4; i++) {
            x[v + i] = row[v + i] - mean;
            squares[i] += x[v + i] * x[v + i];
        }
    const float all = sum_of(squares[0] + squares[1] + squares[2] + squares[3]);
    return 1 / sqrt((PADDING ? max(all - PADDING * mean * mean, 0.0f) : all) / COUNTED + epsilon);
}

// Normalises `in` into `rows`, which may be the same; `affine` is gain[WIDTH], then bias[WIDTH].
// The result also goes, with `mix_weight`, into a running mix, and unless that has no width into
// the next layer's operand.
INLINE void normalise(global const float16 *in, global float16 *rows, int row,
                      global const float16 *affine, float epsilon, global float16 *mix,
                      float mix_weight, const operand to)
{
    float16 x[VECTORS];
    const float scale = centre(in + (size_t)row * VECTORS, epsilon, x);
    for (int v = 0; v < VECTORS; v++)
        rows[(size_t)row * VECTORS + v] = x[v] = x[v] * scale * affine[v] + affine[VECTORS + v];

    if (mix_weight != 0)
        for (int v = 0; v < VECTORS; v++)
            mix[(size_t)row * VECTORS + v] += mix_weight * x[v];
    if (to.width != 0)
        store_group(&to, row, 0, WIDTH / PANEL, x);
}
