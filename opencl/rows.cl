// Kernels on whole rows of WIDTH floats, one row a work-item but for the first.
#include "normalise.h"

// Here WIDTH is only a bound, so that layers of many widths share one program.
KERNEL to_operand(global const float16 *rows, int count, int block, OPERAND_PARAMETERS)
{
    const int first = get_global_id(0) * block;
    const operand to = OPERAND_FROM_PARAMETERS;
    for (int row = first; row < min(count, first + block); row++) {
        float16 x[VECTORS], peaks = 0;
        for (int panel = 0; panel < to.width / PANEL; panel++) {
            float16 *part = x + panel * PANEL_VECTORS;
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                part[v] = rows[(size_t)row * (to.width / 16) + panel * PANEL_VECTORS + v];
            const float16 more = condition(&to, panel, part);
            peaks = LARGER(peaks, more);
        }
        store_conditioned(&to, row, 0, to.width / PANEL, x, step_for(peaks));
    }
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
