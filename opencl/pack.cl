// Lays the weights W[n][k] of a linear layer out for linear.cl (see layout.h). With a STRIP of 1
// they are row-major, as another library's matrix product wants them.
//
// int8 works on (x - mean) * gain in place of x. The gain moves into the weights and the mean into
// the bias, so only the rounding changes.
#include "operand.h"

typedef struct {
    global const float16 *values;
    int rows, columns, transposed;
} matrix;

#define MATRIX_PARAMETERS global const float16 *values, int rows, int columns, int transposed

// One panel of 16 rows.
typedef float16 block[16][PANEL_VECTORS];

INLINE void load_block(const matrix *m, int sixteen, int panel, block x)
{
    const size_t stride = m->columns / 16;
    for (int v = 0; v < PANEL_VECTORS; v++) {
        const int along = panel * PANEL_VECTORS + v;
        const int row = 16 * (m->transposed ? along : sixteen),
                  at = m->transposed ? sixteen : along;
        float16 square[16];
        UNROLLED_FOR (int i = 0; i < 16; i++)
            square[i] = row + i < m->rows && at < stride ? m->values[(row + i) * stride + at] : 0;
        if (m->transposed)
            transpose(square);
        UNROLLED_FOR (int i = 0; i < 16; i++)
            x[i][v] = square[i];
    }
}

// Chooses each input's gain so that inputs and weights get the same spread, which makes the sum of
// their rounding errors least. `moments` is mean[k], then deviation[k]. One work-item a vector.
KERNEL balance_inputs(global const float16 *w, global const float16 *moments, global float *packed,
                      int n, int k)
{
    const int v = get_global_id(0), vectors = k / 16;
    float16 gain = 1, mean = 0, squares = 0;
    if (moments) {
        for (int column = 0; column < n; column++)
            squares += w[(size_t)column * vectors + v] * w[(size_t)column * vectors + v];
        gain = sqrt((sqrt(squares / n) + 1e-6f) / (moments[vectors + v] + 1e-3f));
        mean = moments[v];
    }
    ((global float16 *)(packed + PACKED_GAIN(n, k)))[v] = gain;
    ((global float16 *)(packed + PACKED_SHIFT(n, k)))[v] = -mean * gain;
}

// Makes a panel of weights match the inputs as `condition` leaves them. Returns what they add to an
// output on account of the inputs' shift.
INLINE float16 counter_condition(global const float *packed, int n, int k, int panel, float16 *x)
{
    float16 shifted = 0;
#ifdef INT8
    global const float16 *gain = (global const float16 *)(packed + PACKED_GAIN(n, k));
    global const float16 *shift = (global const float16 *)(packed + PACKED_SHIFT(n, k));
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++) {
        x[v] /= gain[panel * PANEL_VECTORS + v];
        shifted += x[v] * shift[panel * PANEL_VECTORS + v];
    }
    spread(x);
#endif
    return shifted;
}

// Everything but the weights themselves, for 16 outputs.
KERNEL pack_outputs(MATRIX_PARAMETERS, global const float *bias, global float *packed, int n, int k,
                    int groups)
{
    const matrix w = {values, rows, columns, transposed};
    const int sixteen = get_global_id(0), first = 16 * sixteen, panels = IS_INT8 ? k / PANEL : 0;
    float16 peaks[16] = {0}, shifted[16] = {0};
    block x;
    for (int panel = 0; panel < panels; panel++) {
        load_block(&w, sixteen, panel, x);
        for (int i = 0; i < 16; i++) {
            shifted[i] += counter_condition(packed, n, k, panel, x[i]);
            peaks[i] = LARGER(peaks[i], panel_peaks(x[i]));
        }
    }
    for (int i = 0; i < 16; i++) {
        packed[PACKED_BIAS(n, k) + first + i] = (bias ? bias[first + i] : 0) - sum_of(shifted[i]);
        packed[PACKED_SCALE(n, k) + first + i] = step_for(peaks[i]) / PANEL;
    }
    for (int panel = 0; panel < panels; panel++) {
        global int *start =
            (global int *)packed + PACKED_START(n, k) + panel * groups / panels * n + first;
        load_block(&w, sixteen, panel, x);
        for (int i = 0; i < 16; i++) {
            counter_condition(packed, n, k, panel, x[i]);
            float16 total = 0;
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                total += as_float16(to_steps(x[i][v], step_for(peaks[i]), 0)) - ROUNDER;
            start[i] = (panel * groups % panels ? start[i] : 0) - ZERO_POINT * (int)sum_of(total);
        }
    }
}

// The two kernels below take one block a work-item, in the order that blocks lie in memory.

KERNEL pack_weights(MATRIX_PARAMETERS, global float *packed, int n, int k)
{
    const matrix w = {values, rows, columns, transposed};
    const int panel = get_global_id(transposed), sixteen = get_global_id(!transposed);
    const int first = 16 * sixteen, depth = k / PER_LANE;
    block x;
    load_block(&w, sixteen, panel, x);
    for (int i = 0; i < 16; i++)
        counter_condition(packed, n, k, panel, x[i]);

    global float *strip =
        packed + PACKED_WEIGHTS(n, k) + (size_t)(first / STRIP * STRIP) * depth + first % STRIP;
    for (int v = 0; v < PACKED_VECTORS; v++) {
        const int lane = (panel * PACKED_VECTORS + v) * 16;
        float16 square[16];
        UNROLLED_FOR (int i = 0; i < 16; i++)
            square[i] =
                as_float16(to_lanes(x[i], v, packed[PACKED_SCALE(n, k) + first + i] * PANEL, 0));
        if (STRIP > 1)
            transpose(square);
        UNROLLED_FOR (int i = 0; i < 16; i++)
            *(global float16 *)(strip + (STRIP > 1 ? (lane + i) * STRIP : i * depth + lane)) =
                square[i];
    }
}

KERNEL pack_operand(MATRIX_PARAMETERS, OPERAND_PARAMETERS)
{
    const matrix m = {values, rows, columns, transposed};
    const operand to = OPERAND_FROM_PARAMETERS;
    const int panel = get_global_id(transposed), sixteen = get_global_id(!transposed);
    block x;
    load_block(&m, sixteen, panel, x);
    for (int i = 0; i < 16; i++)
        store_group(&to, 16 * sixteen + i, panel, 1, x[i]);
}
