// The products of attention, forward and backward. Heads are HEAD_WIDTH wide.
//
// QUERY_BLOCK queries go together, one in each lane, so that the softmax needs no sum across lanes.
// They meet the keys a block at a time.
#include "operand.h"

#include "dropout.h"

#define HEAD_VECTORS (HEAD_WIDTH / 16)
#define KEY_BLOCK 64
#define SCORE_SCALE (1 / sqrt((float)HEAD_WIDTH))

// Sums kept in registers at once.
#ifdef AVX512
#define KEY_TILE 8
#define QUERY_TILE 4
#else
#define KEY_TILE 4
#define QUERY_TILE 1
#endif

typedef union {
    float16 all;
    float of[16];
} lanes;

typedef struct {
    global const float16 *data;
    size_t panel_stride;
} panels;

// Vector `v` of a row. The same vector of the next row is PANEL_VECTORS further on.
INLINE global const float16 *vector_at(const panels *p, int row, int v)
{
    return p->data + v / PANEL_VECTORS * p->panel_stride + row * PANEL_VECTORS + v % PANEL_VECTORS;
}

INLINE void load_queries(const panels *qkv, int row, int v0, float scale, float16 *queries)
{
    for (int v = 0; v < HEAD_VECTORS; v++) {
        global const float16 *from = vector_at(qkv, row, v0 + v);
        float16 block[16];
        UNROLLED_FOR (int q = 0; q < 16; q++)
            block[q] = from[q * PANEL_VECTORS] * scale;
        transpose(block);
        UNROLLED_FOR (int d = 0; d < 16; d++)
            queries[v * 16 + d] = block[d];
    }
}

INLINE void score_keys(const panels *qkv, int row, int keys, int v0, const float16 *queries,
                       lanes *scores)
{
    for (int key = 0; key < keys; key += KEY_TILE) {
        float16 sum[KEY_TILE] = {0};
        for (int v = 0; v < HEAD_VECTORS; v++) {
            global const float *k = (global const float *)vector_at(qkv, row + key, v0 + v);
            UNROLLED_FOR (int d = 0; d < 16; d++)
                UNROLLED_FOR (int i = 0; i < KEY_TILE; i++)
                    sum[i] += queries[v * 16 + d] * k[i * PANEL + d];
        }
        UNROLLED_FOR (int i = 0; i < KEY_TILE; i++)
            scores[key + i].all = sum[i];
    }
}

// out[query] = (out[query] * shrink + weighted values) * finish
INLINE void add_values(const panels *qkv, int row, int keys, int v0, int queries,
                       const lanes *weights, const lanes *shrink, const lanes *finish, bool first,
                       float16 *out)
{
    global const float16 *values[HEAD_VECTORS];
    UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
        values[v] = vector_at(qkv, row, v0 + v);
    for (int q0 = 0; q0 < queries; q0 += QUERY_TILE) {
        float16 sum[QUERY_TILE][HEAD_VECTORS] = {0};
        if (!first)
            UNROLLED_FOR (int q = 0; q < QUERY_TILE; q++)
                UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                    sum[q][v] = out[(q0 + q) * (SPAN / 16) + v] * shrink->of[q0 + q];
        for (int key = 0; key < keys; key++)
            UNROLLED_FOR (int q = 0; q < QUERY_TILE; q++)
                UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                    sum[q][v] += weights[key].of[q0 + q] * values[v][key * PANEL_VECTORS];
        UNROLLED_FOR (int q = 0; q < QUERY_TILE; q++)
            UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                out[(q0 + q) * (SPAN / 16) + v] = sum[q][v] * finish->of[q0 + q];
    }
}

// What dropout makes of the weights that a block of queries gives to the key at `position`.
INLINE float16 kept_weights(uint16 query_seeds, int head, int position, float rate)
{
    return kept(query_seeds + (uint)(head << 16 | position) * GOLDEN, rate);
}

// Turns scores into weights relative to the highest score so far. Returns the factor by which
// earlier weights shrink.
INLINE float16 weigh(lanes *scores, int keys, float16 *highest, float16 *total)
{
    float16 top = *highest, sum = 0;
    for (int key = 0; key < keys; key++)
        top = LARGER(top, scores[key].all);
    for (int key = 0; key < keys; key++) {
        scores[key].all = power_of_two(scores[key].all - top);
        sum += scores[key].all;
    }
    const float16 shrink = power_of_two(*highest - top);
    *highest = top;
    *total = *total * shrink + sum;
    return shrink;
}

// One block of queries over SPAN columns, which are whole heads and whole GROUPs. `block` is: its
// first query's row, and its sequence's first row and end. Training also gets dropout, and
// log_totals[heads][PADDED_ROWS(rows)]: log2 of each softmax's denominator.
INLINE void attend(global const float16 *data, global const int *block, int span, int rows,
                   const operand to, global float *log_totals, DROPOUT_PARAMETERS)
{
    const panels qkv = {data, PADDED_ROWS(rows) * PANEL_VECTORS};
    const int row = block[0], begin = block[1], end = block[2];
    const int count = min(QUERY_BLOCK, end - row), part = to.width / 16;

    float16 out[QUERY_BLOCK * SPAN / 16];
    for (int head = 0; head < SPAN / HEAD_WIDTH; head++) {
        const int v0 = span * (SPAN / 16) + head * HEAD_VECTORS;
        float16 queries[HEAD_WIDTH], highest = -MAXFLOAT, total = 0;
        load_queries(&qkv, row, v0, SCORE_SCALE * M_LOG2E_F, queries);
        for (int key = begin; key < end; key += KEY_BLOCK) {
            const int keys = min(KEY_BLOCK, end - key);
            lanes scores[KEY_BLOCK], shrink, finish;
            score_keys(&qkv, key, keys, part + v0, queries, scores);
            shrink.all = weigh(scores, keys, &highest, &total);
            if (rate > 0)
                for (int i = 0; i < keys; i++)
                    scores[i].all *=
                        kept_weights(site_seeds(seeds, row, site), v0, key + i - begin, rate);
            finish.all = key + keys == end ? 1 / total : (float16)(1);
            add_values(&qkv, key, keys, 2 * part + v0, count, scores, &shrink, &finish,
                       key == begin, out + head * HEAD_VECTORS);
        }
        if (log_totals) {
            const lanes logs = {highest + log2(total)};
            for (int q = 0; q < count; q++)
                log_totals[v0 / HEAD_VECTORS * PADDED_ROWS(rows) + row + q] = logs.of[q];
        }
    }
    for (int q = 0; q < count; q++)
        for (int group = 0; group < SPAN / GROUP; group++)
            store_group(&to, row + q, span * (SPAN / GROUP) + group, GROUP / PANEL,
                        out + (q * SPAN + group * GROUP) / 16);
}
