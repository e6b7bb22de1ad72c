// Turns floats into the lanes that a matrix product reads. Build with F32, BF16 or INT8, and with
// PER_LANE values in a lane. Values come a panel at a time, as four vectors. A lane takes one value
// from each of PER_LANE vectors, which needs no shuffle; weights are packed in the same order.
#include "layout.h"
#include "vector.h"

#define PANEL_VECTORS (PANEL / 16)
#define PACKED_VECTORS (PANEL_VECTORS / PER_LANE)

#ifdef INT8
#define IS_INT8 1
#else
#define IS_INT8 0
#endif
#define ROW_LANES(width) OPERAND_LANES(width, PER_LANE, IS_INT8)

// The byte dot product wants one side unsigned. Without it, int8 values travel as 16-bit ones.
#define ZERO_POINT (PER_LANE == 4 ? 128 : 0)

// A Hadamard transform of the panel. Applied to inputs and weights alike it multiplies their
// product by PANEL and nothing else, and it spreads an outlier evenly, so that less is rounded off.
INLINE void spread(float16 *x)
{
    const float2 by1 = (float2)(1, -1);
    const float4 by2 = (float4)(1, 1, -1, -1);
    const float8 by4 = (float8)((float4)(1), (float4)(-1));
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++) {
        x[v] = x[v] * by1.xyxyxyxyxyxyxyxy + x[v].s1032547698badcfe;
        x[v] = x[v] * (float16)(by2, by2, by2, by2) + x[v].s23016745ab89efcd;
        x[v] = x[v] * (float16)(by4, by4) + x[v].s45670123cdef89ab;
        x[v] = x[v] * (float16)((float8)(1), (float8)(-1)) + x[v].s89abcdef01234567;
    }
    const float16 a = x[0] + x[1], b = x[0] - x[1], c = x[2] + x[3], d = x[2] - x[3];
    x[0] = a + c;
    x[1] = b + d;
    x[2] = a - c;
    x[3] = b - d;
}

INLINE float16 panel_peaks(const float16 *x)
{
    const float16 a = LARGER(magnitude(x[0]), magnitude(x[1]));
    const float16 b = LARGER(magnitude(x[2]), magnitude(x[3]));
    return LARGER(a, b);
}

// The value of one int8 step for numbers up to `peaks`.
INLINE float step_for(float16 peaks)
{
    return (largest_of(peaks) + 1e-20f) * (1.0f / 127);
}

INLINE uint16 to_steps(float16 x, float step, int zero_point)
{
    return as_uint16(x * (1 / step) + (ROUNDER + zero_point));
}

// Rounds to nearest even, leaving the bfloat16 in the high half.
INLINE uint16 to_bf16(float16 x)
{
    const uint16 bits = as_uint16(x);
    return bits + 0x7fff + (bits >> 16 & 1);
}

// The `i`th of a panel's PACKED_VECTORS.
INLINE uint16 to_lanes(const float16 *x, int i, float step, int zero_point)
{
#if defined(F32)
    return as_uint16(x[i]);
#elif defined(BF16)
    return to_bf16(x[2 * i]) >> 16 | (to_bf16(x[2 * i + 1]) & 0xffff0000);
#else
    const int bits = 32 / PER_LANE;
    uint16 lanes = 0;
    UNROLLED_FOR (int j = 0; j < PER_LANE; j++)
        lanes |= (to_steps(x[i * PER_LANE + j], step, zero_point) & ((1 << bits) - 1)) << bits * j;
    return lanes;
#endif
}

// Where an operand goes: the input of a packed linear layer of n outputs and k inputs.
typedef struct {
    global uint *rows;
    global const float16 *gain, *shift;
    int width;
} operand;

INLINE operand input_of(global uint *rows, global const uint *packed, int n, int k)
{
    return (operand){rows, (global const float16 *)(packed + PACKED_GAIN(n, k)),
                     (global const float16 *)(packed + PACKED_SHIFT(n, k)), k};
}

#define OPERAND_PARAMETERS global uint *next_rows, global const uint *next, int next_n, int next_k
#define OPERAND_FROM_PARAMETERS input_of(next_rows, next, next_n, next_k)

// Prepares a panel for rounding, and returns its peaks.
INLINE float16 condition(const operand *to, int panel, float16 *x)
{
#ifdef INT8
    UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
        x[v] = x[v] * to->gain[panel * PANEL_VECTORS + v] + to->shift[panel * PANEL_VECTORS + v];
    spread(x);
#endif
    return panel_peaks(x);
}

// Stores the `group`th run of `panels` conditioned panels, which share a scale.
INLINE void store_conditioned(const operand *to, int row, int group, int panels, const float16 *x,
                              float step)
{
    global uint *lanes = to->rows + (size_t)row * ROW_LANES(to->width);
    global uint16 *out = (global uint16 *)lanes + group * panels * PACKED_VECTORS;
    for (int panel = 0; panel < panels; panel++)
        UNROLLED_FOR (int i = 0; i < PACKED_VECTORS; i++)
            *out++ = to_lanes(x + panel * PANEL_VECTORS, i, step, ZERO_POINT);
#ifdef INT8
    lanes[to->width / PER_LANE + group] = as_uint(step);
#endif
}

// Both steps. Overwrites `x`.
INLINE void store_group(const operand *to, int row, int group, int panels, float16 *x)
{
    float16 peaks = 0;
    for (int panel = 0; panel < panels; panel++) {
        const float16 more = condition(to, group * panels + panel, x + panel * PANEL_VECTORS);
        peaks = LARGER(peaks, more);
    }
    store_conditioned(to, row, group, panels, x, step_for(peaks));
}
