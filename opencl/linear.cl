// Linear layers: y[rows][n] = x[rows][k] * W[n][k]' + bias, and what follows fused in.
//
// A work-item walks a block of rows against one panel of packed weights, a tile at a time. With
// FROM_PRODUCT another library has made the product, and only the rest runs here.
#include "operand.h"

#include "dot.h"

#define STRIP_VECTORS (STRIP / 16)

typedef float16 tile[TILE_ROWS][PANEL_VECTORS];

typedef struct {
    global const uint *x;
    global const uint *packed;
    int n, k;
    int groups; // of inputs, each with its own int8 scale
    // A low-rank term to add, reduced[rows][rank] * expansion[rank][n].
    global const float *reduced;
    global const float16 *expansion;
    int rank;
    int panel;      // this work-item's columns
    int reach;      // panels from there to the next work-item's
    int first, end; // its rows
} job;

#define JOB_PARAMETERS                                                                             \
    global const uint *x, global const uint *packed, int rows, int n, int k, int groups,           \
        global const float *reduced, global const float16 *expansion, int rank, int block
#define JOB_FROM_PARAMETERS                                                                        \
    {                                                                                              \
        x, packed, n, k, groups, reduced, expansion, rank, get_global_id(1), 1,                    \
            get_global_id(0) * block, min(rows, (int)(get_global_id(0) + 1) * block)               \
    }

INLINE global const float16 *panel_of(const job *j, int offset)
{
    return (global const float16 *)(j->packed + offset) + j->panel * PANEL_VECTORS;
}

#ifndef FROM_PRODUCT
// Multiplies TILE_ROWS rows by the strip that starts at vector `v0` of the panel.
INLINE void multiply_strip(const job *j, int row, int v0, tile y)
{
    const int depth = j->k / PER_LANE, stride = ROW_LANES(j->k);
    const int group_depth = IS_INT8 ? depth / j->groups : depth;
    global const uint *x = j->x + (size_t)row * stride;
    global const uint16 *w = (global const uint16 *)(j->packed + PACKED_WEIGHTS(j->n, j->k)) +
                             (size_t)(j->panel * PANEL_VECTORS + v0) * depth;

    // Each tile fetches its share of the next panel, which for one sentence hides the memory's
    // delay.
    const int share = (STRIP - 1) / ((j->end - j->first + TILE_ROWS - 1) / TILE_ROWS) + 1;
    global const uint *ahead = (global const uint *)(w + j->reach * PANEL_VECTORS * depth) +
                               min((row - j->first) / TILE_ROWS * share, STRIP - share) * depth;

    for (int group = 0; group < (IS_INT8 ? j->groups : 1); group++) {
        sums sum[TILE_ROWS][STRIP_VECTORS];
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
#ifdef INT8
                sum[r][v] = as_int16(panel_of(j, PACKED_START(j->n, j->k) + group * j->n)[v0 + v]);
#else
                sum[r][v] = 0;
#endif

#pragma unroll 1
        for (int i = group * group_depth; i < (group + 1) * group_depth; i++) {
            PREFETCH(ahead);
            ahead += share;
            UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
                UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
                    sum[r][v] = dot_lanes(sum[r][v], x[(size_t)r * stride + i], w[v]);
            w += STRIP_VECTORS;
        }

        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++) {
#ifdef INT8
                const float step = as_float(x[(size_t)r * stride + depth + group]);
                // The sums fill the registers. Told so, the compiler stops juggling the tile.
                volatile float16 *total = &y[r][v0 + v];
                *total = convert_float16(sum[r][v]) * step + *total;
#else
                y[r][v0 + v] = sum[r][v];
#endif
            }
    }
}
#endif

INLINE void multiply(const job *j, int row, tile y)
{
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
#ifdef FROM_PRODUCT
            y[r][v] = ((global const float16 *)(j->x + (size_t)(row + r) *
                                                           j->n))[j->panel * PANEL_VECTORS + v];
#else
            y[r][v] = 0;
    for (int v0 = 0; v0 < PANEL_VECTORS; v0 += STRIP_VECTORS)
        multiply_strip(j, row, v0, y);
#endif
}

INLINE float16 with_bias(const job *j, int v, float16 product)
{
#ifdef INT8
    return product * panel_of(j, PACKED_SCALE(j->n, j->k))[v] +
           panel_of(j, PACKED_BIAS(j->n, j->k))[v];
#else
    return product + panel_of(j, PACKED_BIAS(j->n, j->k))[v];
#endif
}

// The whole of y for one tile.
INLINE void compute(const job *j, int row, tile y)
{
    multiply(j, row, y);
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
            y[r][v] = with_bias(j, v, y[r][v]);
    global const float16 *expansion = j->expansion + j->panel * PANEL_VECTORS;
    for (int i = 0; i < j->rank; i++, expansion += j->n / 16)
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                y[r][v] += j->reduced[(row + r) * j->rank + i] * expansion[v];
}

// out[rows][n] = y, or += y if `add`.
KERNEL linear_rows(JOB_PARAMETERS, global float16 *out, int add)
{
    const job j = JOB_FROM_PARAMETERS;
    for (int row = j.first; row < j.end; row += TILE_ROWS) {
        global float16 *to = out + (size_t)row * (n / 16) + j.panel * PANEL_VECTORS;
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                PREFETCH(to + r * (n / 16) + v);
        tile y;
        compute(&j, row, y);
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++, to += n / 16)
            if (row + r < j.end)
                UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                    to[v] = add ? to[v] + y[r][v] : y[r][v];
    }
}

// out[n / PANEL][PADDED_ROWS(rows)][PANEL] = y, which keeps an attention head's rows together.
KERNEL linear_panels(JOB_PARAMETERS, global float16 *out)
{
    const job j = JOB_FROM_PARAMETERS;
    out += (size_t)j.panel * PADDED_ROWS(rows) * PANEL_VECTORS;
    for (int row = j.first; row < j.end; row += TILE_ROWS) {
        tile y;
        compute(&j, row, y);
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                out[(row + r) * PANEL_VECTORS + v] = y[r][v];
    }
}

// The next layer's operand = gelu(y). A work-item makes all the panels of one of its groups.
KERNEL linear_gelu(JOB_PARAMETERS, OPERAND_PARAMETERS)
{
    job j = JOB_FROM_PARAMETERS;
    const operand to = OPERAND_FROM_PARAMETERS;
    const int group = get_global_id(1), panels = j.reach = GROUP_PANELS(n, IS_INT8);
    for (int row = j.first; row < j.end; row += TILE_ROWS) {
        float16 activated[TILE_ROWS][MAX_GROUP_PANELS * PANEL_VECTORS], peaks[TILE_ROWS] = {0};
        for (int p = 0; p < panels; p++) {
            tile y;
            j.panel = group * panels + p;
            compute(&j, row, y);
            // Short loops let the processor work on several rows at once.
            for (int r = 0; r < TILE_ROWS; r++)
                UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                    activated[r][p * PANEL_VECTORS + v] = gelu(y[r][v]);
            for (int r = 0; r < TILE_ROWS; r++) {
                const float16 more = condition(&to, j.panel, activated[r] + p * PANEL_VECTORS);
                peaks[r] = LARGER(peaks[r], more);
            }
        }
        float steps[TILE_ROWS];
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            steps[r] = step_for(peaks[r]);
        for (int r = 0; r < TILE_ROWS; r++)
            store_conditioned(&to, row + r, group, panels, activated[r], steps[r]);
    }
}
