// Kernels on whole rows of WIDTH floats, one row a work-item.
#include "normalise.h"

// Here WIDTH is only a bound, so that layers of many widths share one program.
KERNEL to_operand(global const float16 *rows, OPERAND_PARAMETERS)
{
    const int row = get_global_id(0);
    const operand to = OPERAND_FROM_PARAMETERS;
    float16 x[VECTORS];
    for (int v = 0; v < to.width / 16; v++)
        x[v] = rows[(size_t)row * (to.width / 16) + v];
    store_group(&to, row, 0, to.width / PANEL, x);
}

KERNEL layer_norm(global const float16 *in, global float16 *rows, global const float16 *affine,
                  float epsilon, global float16 *mix, float mix_weight, OPERAND_PARAMETERS)
{
    normalise(in, rows, get_global_id(0), affine, epsilon, mix, mix_weight,
              OPERAND_FROM_PARAMETERS);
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
    const float mean = sum_of(sum) / COUNTED, mean_along = sum_of(along) / COUNTED;
    for (int v = 0; v < VECTORS; v++)
        d_in[at + v] = (d[at + v] * affine[v] - mean - x[v] * mean_along) * scale;
}
