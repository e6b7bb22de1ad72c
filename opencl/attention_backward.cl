// The gradient of attention's queries, keys and values. The weights are made again from the scores
// and the totals that the forward pass left. One work-item owns a head of a sequence, so its sums
// need no atomics and have one order.
#include "attend.h"

// to[key] += the sum over queries of weights[key][query] * rows[query]
INLINE void add_to_keys(const panels *rows, int row, int queries, int v0, const lanes *weights,
                        int keys, global float16 *to, int stride)
{
    global const float16 *from[HEAD_VECTORS];
    UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
        from[v] = vector_at(rows, row, v0 + v);
    for (int key = 0; key < keys; key += QUERY_TILE) {
        float16 sum[QUERY_TILE][HEAD_VECTORS] = {0};
        for (int q = 0; q < queries; q++)
            UNROLLED_FOR (int i = 0; i < QUERY_TILE; i++)
                UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                    sum[i][v] += weights[key + i].of[q] * from[v][q * PANEL_VECTORS];
        UNROLLED_FOR (int i = 0; i < QUERY_TILE; i++)
            if (key + i < keys)
                UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                    to[(key + i) * stride + v] += sum[i][v];
    }
}

// For each query, the dot product of its output and that output's gradient.
INLINE float16 output_terms(global const float16 *out, int stride, const panels *d_out, int row,
                            int count, int v0)
{
    lanes terms = {(float16)(0)};
    for (int q = 0; q < count; q++) {
        float16 sum = 0;
        UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
            sum += out[(size_t)(row + q) * stride + v0 + v] * *vector_at(d_out, row + q, v0 + v);
        terms.of[q] = sum_of(sum);
    }
    return terms.all;
}

KERNEL attention_backward(global const float16 *data, global const int *blocks, int rows, int width,
                          global const float16 *out, global const float *log_totals,
                          global const float16 *d_data, global float16 *d_qkv, DROPOUT_PARAMETERS)
{
    blocks += 3 * get_global_id(0);
    const int begin = blocks[1], end = blocks[2], head = get_global_id(1);
    if (blocks[0] != begin)
        return;
    const panels qkv = {data, PADDED_ROWS(rows) * PANEL_VECTORS},
                 d_out = {d_data, qkv.panel_stride};
    const int part = width / 16, stride = 3 * part, v0 = head * HEAD_VECTORS;
    const lanes ones = {(float16)(1)};
    d_qkv += v0;
    for (size_t row = begin; row < end; row++)
        UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
            d_qkv[row * stride + part + v] = d_qkv[row * stride + 2 * part + v] = 0;

    for (int row = begin; row < end; row += QUERY_BLOCK) {
        const int count = min(QUERY_BLOCK, end - row);
        float16 queries[HEAD_WIDTH], d_outputs[HEAD_WIDTH], d_queries[QUERY_BLOCK * HEAD_VECTORS];
        load_queries(&qkv, row, v0, SCORE_SCALE * M_LOG2E_F, queries);
        load_queries(&d_out, row, v0, 1, d_outputs);
        const float16 logs = vload16(0, log_totals + head * PADDED_ROWS(rows) + row);
        const float16 terms = output_terms(out, part, &d_out, row, count, v0);
        for (int key = begin; key < end; key += KEY_BLOCK) {
            const int keys = min(KEY_BLOCK, end - key);
            lanes weights[KEY_BLOCK], d_scores[KEY_BLOCK];
            score_keys(&qkv, key, keys, part + v0, queries, weights);
            score_keys(&qkv, key, keys, 2 * part + v0, d_outputs, d_scores);
            for (int i = 0; i < keys; i++) {
                const float16 weight = power_of_two(weights[i].all - logs);
                const float16 mask =
                    rate > 0 ? kept_weights(site_seeds(seeds, row, site), v0, key + i - begin, rate)
                             : ones.all;
                weights[i].all = weight * mask;
                d_scores[i].all = weight * (d_scores[i].all * mask - terms) * SCORE_SCALE;
            }
            global float16 *d_keys = d_qkv + (size_t)key * stride + part;
            add_values(&qkv, key, keys, part + v0, count, d_scores, &ones, &ones, key == begin,
                       d_queries);
            add_to_keys(&qkv, row, count, v0, d_scores, keys, d_keys, stride);
            add_to_keys(&d_out, row, count, v0, weights, keys, d_keys + part, stride);
        }
        for (int q = 0; q < count; q++)
            UNROLLED_FOR (int v = 0; v < HEAD_VECTORS; v++)
                d_qkv[(size_t)(row + q) * stride + v] = d_queries[q * HEAD_VECTORS + v];
    }
}
