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

// The `i`th vector of the square of 16 rows and 16 columns at [sixteen][along], as it is stored.
INLINE float16 load_vector(const matrix *m, int sixteen, int along, int i)
{
    const size_t stride = m->columns / 16;
    const int row = 16 * (m->transposed ? along : sixteen) + i;
    const int at = m->transposed ? sixteen : along;
    PREFETCH(m->values + row * stride + at + 2 * PANEL_VECTORS); // for a work-item soon to come
    return row < m->rows && at < stride ? m->values[row * stride + at] : 0;
}

// One panel of 16 rows.
typedef float16 block[16][PANEL_VECTORS];

INLINE void load_block(const matrix *m, int sixteen, int panel, block x)
{
    for (int v = 0; v < PANEL_VECTORS; v++) {
        float16 square[16];
        UNROLLED_FOR (int i = 0; i < 16; i++)
            square[i] = load_vector(m, sixteen, panel * PANEL_VECTORS + v, i);
        if (m->transposed)
            transpose(square);
        UNROLLED_FOR (int i = 0; i < 16; i++)
            x[i][v] = square[i];
    }
}

// The `v`th 16 lanes of 16 rows, as [row][lane] or else `by_lane`. Not for int8. A float's lane
// does not depend on the rest of its row, so lanes are made first, and turned round once at most.
INLINE void load_lanes(const matrix *m, int sixteen, int v, int by_lane, float16 *square)
{
    UNROLLED_FOR (int i = 0; i < 16; i++) {
        float16 x[PER_LANE];
        UNROLLED_FOR (int j = 0; j < PER_LANE; j++)
            x[j] = load_vector(m, sixteen, v * PER_LANE + j, i);
        square[i] = as_float16(to_lanes(x, 0, 1, 0));
    }
    if (by_lane != m->transposed)
        transpose(square);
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
    global const float16 *gain = (global const float16 *)(packed + PACKED_GAIN(n, k));
    global const float16 *shift = (global const float16 *)(packed + PACKED_SHIFT(n, k));
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++) {
        x[v] /= gain[panel * PANEL_VECTORS + v];
        shifted += x[v] * shift[panel * PANEL_VECTORS + v];
    }
    spread(x);
    return shifted;
}

// All that int8 needs besides the weights themselves, for 16 outputs.
KERNEL pack_outputs(MATRIX_PARAMETERS, global const float *bias, global float *packed, int n, int k,
                    int groups)
{
    const matrix w = {values, rows, columns, transposed};
    const int sixteen = get_global_id(0), first = 16 * sixteen, panels = k / PANEL;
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

KERNEL pack_weights(MATRIX_PARAMETERS, global const float16 *bias, global float *packed, int n,
                    int k)
{
    const matrix w = {values, rows, columns, transposed};
    const int panel = get_global_id(transposed), sixteen = get_global_id(!transposed);
    const int first = 16 * sixteen, depth = k / PER_LANE;
#ifdef INT8
    block x;
    load_block(&w, sixteen, panel, x);
    for (int i = 0; i < 16; i++)
        counter_condition(packed, n, k, panel, x[i]);
#else
    if (panel == 0)
        ((global float16 *)(packed + PACKED_BIAS(n, k)))[sixteen] = bias ? bias[sixteen] : 0;
#endif

    global float *strip =
        packed + PACKED_WEIGHTS(n, k) + (size_t)(first / STRIP * STRIP) * depth + first % STRIP;
    for (int v = 0; v < PACKED_VECTORS; v++) {
        const int lane = (panel * PACKED_VECTORS + v) * 16;
        float16 square[16];
#ifdef INT8
        UNROLLED_FOR (int i = 0; i < 16; i++)
            square[i] =
                as_float16(to_lanes(x[i], v, packed[PACKED_SCALE(n, k) + first + i] * PANEL, 0));
        transpose(square);
#else
        load_lanes(&w, sixteen, lane / 16, STRIP > 1, square);
#endif
        UNROLLED_FOR (int i = 0; i < 16; i++)
            *(global float16 *)(strip + (STRIP > 1 ? (lane + i) * STRIP : i * depth + lane)) =
                square[i];
    }
}

KERNEL pack_operand(MATRIX_PARAMETERS, OPERAND_PARAMETERS)
{
    const matrix m = {values, rows, columns, transposed};
    const int panel = get_global_id(transposed), sixteen = get_global_id(!transposed);
    const size_t stride = ROW_LANES(next_k) / 16;
    for (int v = panel * PACKED_VECTORS; v < (panel + 1) * PACKED_VECTORS; v++) {
        float16 square[16];
        load_lanes(&m, sixteen, v, false, square);
        UNROLLED_FOR (int i = 0; i < 16; i++)
            ((global float16 *)next_rows)[(16 * sixteen + i) * stride + v] = square[i];
    }
}
