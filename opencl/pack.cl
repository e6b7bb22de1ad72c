// Lays the weights W[n][k] of a linear layer out for linear.cl (see layout.h). With a STRIP of 1
// they are row-major, as another library's matrix product wants them.
//
// int8 works on (x - mean) * gain in place of x. The gain moves into the weights and the mean into
// the bias, so only the rounding changes.
#include "operand.h"

// Chooses each input's gain so that inputs and weights get the same spread, which makes the sum of
// their rounding errors least. `moments` is mean[k], then deviation[k]. One work-item a vector.
KERNEL balance_inputs(global const float16 *w, global const float16 *moments, global float *packed,
                      int n, int k)
{
    const int v = get_global_id(0), vectors = k / 16;
    float16 squares = 0;
    for (int column = 0; column < n; column++)
        squares += w[(size_t)column * vectors + v] * w[(size_t)column * vectors + v];
    const float16 gain = sqrt((sqrt(squares / n) + 1e-6f) / (moments[vectors + v] + 1e-3f));
    ((global float16 *)(packed + PACKED_GAIN(n, k)))[v] = gain;
    ((global float16 *)(packed + PACKED_SHIFT(n, k)))[v] = -moments[v] * gain;
}

INLINE void load_weights(global const float16 *w, global const float16 *gain, int panel, float16 *x)
{
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
        x[v] = w[panel * PANEL_VECTORS + v];
#ifdef INT8
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
        x[v] /= gain[panel * PANEL_VECTORS + v];
    spread(x);
#endif
}

INLINE void store_weights(global uint *weights, int column, int panel, int k, const float16 *x,
                          float step)
{
    weights += (size_t)(column / STRIP) * STRIP * (k / PER_LANE) + column % STRIP;
    for (int i = 0; i < PACKED_VECTORS; i++) {
        uint lanes[16];
        vstore16(to_lanes(x, i, step, 0), 0, lanes);
        for (int lane = 0; lane < 16; lane++)
            weights[((panel * PACKED_VECTORS + i) * 16 + lane) * STRIP] = lanes[lane];
    }
}

// One work-item an output.
KERNEL pack_outputs(global const float16 *w, global const float *bias, global float *packed, int n,
                    int k, int groups)
{
    const int column = get_global_id(0), panels = k / PANEL;
    global const float16 *gain = (global const float16 *)(packed + PACKED_GAIN(n, k));
    w += (size_t)column * (k / 16);
    float16 x[PANEL_VECTORS], peaks = 0, at_mean = 0;
#ifdef INT8
    global const float16 *shift = (global const float16 *)(packed + PACKED_SHIFT(n, k));
    for (int v = 0; v < k / 16; v++)
        at_mean -= w[v] * shift[v] / gain[v];
    for (int panel = 0; panel < panels; panel++) {
        load_weights(w, gain, panel, x);
        peaks = LARGER(peaks, panel_peaks(x));
    }
#endif
    const float step = step_for(peaks);
    packed[PACKED_BIAS(n, k) + column] = bias[column] + sum_of(at_mean);
    packed[PACKED_SCALE(n, k) + column] = step / PANEL;

    global int *start = (global int *)packed + PACKED_START(n, k) + column; // zero on entry
    for (int panel = 0; panel < panels; panel++) {
        load_weights(w, gain, panel, x);
        store_weights((global uint *)packed + PACKED_WEIGHTS(n, k), column, panel, k, x, step);
#ifdef INT8
        float16 total = 0;
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
            total += as_float16(to_steps(x[v], step, 0)) - ROUNDER;
        start[panel * groups / panels * n] -= ZERO_POINT * (int)sum_of(total);
#endif
    }
}
