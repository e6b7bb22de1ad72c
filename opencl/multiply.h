// Linear layers: y[rows][n] = x[rows][k] * W[n][k]' + bias, and what follows fused in.
//
// A job walks a block of rows against one panel of packed weights, a tile at a time. With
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
    int panel;      // the job's columns
    int reach;      // panels from there to the next job's
    int first, end; // its rows
} job;

INLINE global const float16 *panel_of(const job *j, int offset)
{
    return (global const float16 *)(j->packed + offset) + j->panel * PANEL_VECTORS;
}

#ifndef FROM_PRODUCT
// Where the product of a tile's rows and a strip of the weights stands.
typedef struct {
    global const uint *x, *ahead;
    global const uint16 *w;
    int stride, share;
} cursor;

// The product over one group of inputs, for the strip that starts at vector `v0` of the panel
INLINE void multiply_group(const job *j, cursor *c, int group, int v0,
                           float16 product[TILE_ROWS][STRIP_VECTORS])
{
    const int depth = j->k / PER_LANE, group_depth = depth / j->groups;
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
        PREFETCH(c->ahead);
        c->ahead += c->share;
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
                sum[r][v] = dot_lanes(sum[r][v], c->x[(size_t)r * c->stride + i], c->w[v]);
        c->w += STRIP_VECTORS;
    }

    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
#ifdef INT8
            product[r][v] =
                convert_float16(sum[r][v]) * as_float(c->x[(size_t)r * c->stride + depth + group]);
#else
            product[r][v] = sum[r][v];
#endif
}

INLINE void multiply_strip(const job *j, int row, int v0, tile y)
{
    const int depth = j->k / PER_LANE;
    cursor c = {.stride = ROW_LANES(j->k)};
    c.x = j->x + (size_t)row * c.stride;
    c.w = (global const uint16 *)(j->packed + PACKED_WEIGHTS(j->n, j->k)) +
          (size_t)(j->panel * PANEL_VECTORS + v0) * depth;

    // Each tile fetches its share of the next panel, which for one sentence hides the memory's
    // delay.
    c.share = (STRIP - 1) / ((j->end - j->first + TILE_ROWS - 1) / TILE_ROWS) + 1;
    c.ahead = (global const uint *)(c.w + j->reach * PANEL_VECTORS * depth) +
              min((row - j->first) / TILE_ROWS * c.share, STRIP - c.share) * depth;

    // The sums fill the registers. Told so, the compiler stops juggling the running total.
    float16 product[TILE_ROWS][STRIP_VECTORS];
    volatile float16 total[TILE_ROWS][STRIP_VECTORS];
    multiply_group(j, &c, 0, v0, product);
    for (int group = 1; IS_INT8 && group < j->groups; group++) {
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
                total[r][v] = product[r][v];
        multiply_group(j, &c, group, v0, product);
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
                product[r][v] += total[r][v];
    }
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        UNROLLED_FOR (int v = 0; v < STRIP_VECTORS; v++)
            y[r][v0 + v] = product[r][v];
}

INLINE void multiply(const job *j, int row, tile y)
{
    for (int v0 = 0; v0 < PANEL_VECTORS; v0 += STRIP_VECTORS)
        multiply_strip(j, row, v0, y);
}
#else
INLINE void multiply(const job *j, int row, tile y)
{
    global const float16 *product = (global const float16 *)j->x + j->panel * PANEL_VECTORS;
    UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
            y[r][v] = product[(size_t)(row + r) * (j->n / 16) + v];
}
#endif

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

// out[rows][n] = y, += y or = relu(y), by `how`.
INLINE void make_rows(const job j, global float16 *out, int how)
{
    const int n = j.n;
    const float16 least = how == ROWS_RELU ? 0 : -INFINITY;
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
                    to[v] = how == ROWS_ADD ? to[v] + y[r][v] : LARGER(least, y[r][v]);
    }
}

// out[n / PANEL][PADDED_ROWS(rows)][PANEL] = y, which keeps an attention head's rows together.
INLINE void make_panels(const job j, int rows, global float16 *out)
{
    out += (size_t)j.panel * PADDED_ROWS(rows) * PANEL_VECTORS;
    for (int row = j.first; row < j.end; row += TILE_ROWS) {
        tile y;
        compute(&j, row, y);
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
            UNROLLED_FOR (int v = 0; v < PANEL_VECTORS; v++)
                out[(row + r) * PANEL_VECTORS + v] = y[r][v];
    }
}

// The next layer's operand = gelu(y). Here `j.panel` numbers a whole group of its panels.
INLINE void make_gelu(job j, const operand to)
{
    const int group = j.panel, panels = j.reach = GROUP_PANELS(j.n, IS_INT8);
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
