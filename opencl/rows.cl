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

// Normalises `rows` in place; `affine` is gain[WIDTH], then bias[WIDTH]. The result also goes, with
// `mix_weight`, into a running mix, and unless next_k is 0 into the next layer's operand.
KERNEL layer_norm(global float16 *rows, global const float16 *affine, float epsilon,
                  global float16 *mix, float mix_weight, OPERAND_PARAMETERS)
{
    const int row = get_global_id(0);
    rows += (size_t)row * VECTORS;

    // Four sums at once keep the adders busy.
    float16 x[VECTORS], sum[4] = {0}, squares[4] = {0};
    for (int v = 0; v < VECTORS; v += 4)
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum[i] += rows[v + i];
    const float mean = sum_of(sum[0] + sum[1] + sum[2] + sum[3]) / WIDTH;
    for (int v = 0; v < VECTORS; v += 4)
        UNROLLED_FOR (int i = 0; i < 4; i++) {
            x[v + i] = rows[v + i] - mean;
            squares[i] += x[v + i] * x[v + i];
        }
    const float variance = sum_of(squares[0] + squares[1] + squares[2] + squares[3]) / WIDTH;
    const float scale = 1 / sqrt(variance + epsilon);
    for (int v = 0; v < VECTORS; v++)
        rows[v] = x[v] = x[v] * scale * affine[v] + affine[VECTORS + v];

    if (mix_weight != 0)
        for (int v = 0; v < VECTORS; v++)
            mix[(size_t)row * VECTORS + v] += mix_weight * x[v];
    if (next_k != 0) {
        const operand to = OPERAND_FROM_PARAMETERS;
        store_group(&to, row, 0, WIDTH / PANEL, x);
    }
}
