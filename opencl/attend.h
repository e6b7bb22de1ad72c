// The products of attention, forward and backward. Heads are HEAD_WIDTH wide.
//
// QUERY_BLOCK queries go together, one in each lane, so that the softmax needs no sum across lanes.
// They meet the keys a block at a time.
#include "operand.h"

#include "dot.h"
#include "dropout.h"

#define HEAD_VECTORS (HEAD_WIDTH / 16)
#ifdef ON_CPU
#define KEY_BLOCK 96
#else
#define KEY_BLOCK 8 // other devices have little private memory
#endif
#define SCORE_SCALE (1 / sqrt((float)HEAD_WIDTH))

// Sums kept in registers at once.
#ifdef AVX512
#define KEY_TILE 12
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
    const uint at = v;
    return p->data + at / PANEL_VECTORS * p->panel_stride + at % PANEL_VECTORS +
           (long)row * PANEL_VECTORS;
}

// Below f32, the two products run on pairs of bfloat16 where the processor can multiply those.
#if defined(HAS_BF16) && !defined(F32) && HEAD_WIDTH % 32 == 0
#define PAIR 2
#else
#define PAIR 1
#endif
#define HEAD_TERMS (HEAD_VECTORS / PAIR)

// One vector of a product's terms, from PAIR vectors of floats.
INLINE float16 term(float16 first, float16 last)
{
    const uint16 pairs =
        (as_uint16(first) + 0x8000) >> 16 | (as_uint16(last) + 0x8000) & 0xffff0000;
    return PAIR == 2 ? as_float16(pairs) : first;
}

INLINE float16 add_term(float16 sum, float16 a, float b)
{
#if PAIR == 2
    ASSEMBLE("vdpbf16ps", sum, a, (float16)(b));
    return sum;
#else
    return a * b + sum;
#endif
}

// The `t`th of a row's HEAD_TERMS, for the head that starts at vector `v0`.
INLINE float16 row_term(const panels *p, int row, int v0, int t, float scale)
{
    return term(*vector_at(p, row, v0 + t * PAIR) * scale,
                *vector_at(p, row, v0 + t * PAIR + PAIR - 1) * scale);
}

INLINE void load_queries(const panels *qkv, int row, int v0, float scale, float16 *queries)
{
    for (int t = 0; t < HEAD_TERMS; t++) {
        float16 block[16];
        UNROLLED_FOR (int q = 0; q < 16; q++)
            block[q] = row_term(qkv, row + q, v0, t, scale);
        transpose(block);
        UNROLLED_FOR (int d = 0; d < 16; d++)
            queries[t * 16 + d] = block[d];
    }
}

INLINE void score_keys(const panels *qkv, int row, int keys, int v0, const float16 *queries,
                       lanes *scores)
{
    lanes terms[KEY_BLOCK][HEAD_TERMS];
    for (int key = 0; key < (keys + KEY_TILE - 1) / KEY_TILE * KEY_TILE; key++)
        UNROLLED_FOR (int t = 0; t < HEAD_TERMS; t++)
            terms[key][t].all = row_term(qkv, row + key, v0, t, 1);
    for (int key = 0; key < keys; key += KEY_TILE) {
        float16 sum[KEY_TILE] = {0};
#pragma unroll 1
        for (int t = 0; t < HEAD_TERMS; t++)
#pragma unroll 2
            for (int d = 0; d < 16; d++)
                UNROLLED_FOR (int i = 0; i < KEY_TILE; i++) {
                    sum[i] = add_term(sum[i], queries[t * 16 + d], terms[key + i][t].of[d]);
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
    // Here a pair is two keys. An odd one out is paired with itself, at no weight.
    const int terms = (keys + PAIR - 1) / PAIR;
    lanes shares[KEY_BLOCK / PAIR];
    float16 values[KEY_BLOCK / PAIR][HEAD_VECTORS];
    for (int t = 0; t < terms; t++) {
        const int key = t * PAIR, last = min(key + PAIR, keys) - 1;
        shares[t].all = term(weights[key].all, last > key ? weights[last].all : 0);
        UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
            values[t][v] =
                term(*vector_at(qkv, row + key, v0 + v), *vector_at(qkv, row + last, v0 + v));
    }
    for (int q0 = 0; q0 < queries; q0 += QUERY_TILE) {
        float16 sum[QUERY_TILE][HEAD_VECTORS] = {0};
        if (!first)
            UNROLLED_FOR (int q = 0; q < QUERY_TILE; q++)
                UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                    sum[q][v] = out[(q0 + q) * (SPAN / 16) + v] * shrink->of[q0 + q];
        for (int t = 0; t < terms; t++)
            UNROLLED_FOR (int q = 0; q < QUERY_TILE; q++)
                UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                    sum[q][v] = add_term(sum[q][v], values[t][v], shares[t].of[q0 + q]);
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
        float16 queries[HEAD_WIDTH / PAIR], highest = -MAXFLOAT, total = 0;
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
