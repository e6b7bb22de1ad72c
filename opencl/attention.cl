// Self-attention over unpadded sequences, from linear_panels' [query | key | value] to the next
// layer's operand. A work-item takes one block of queries and SPAN columns, which are whole heads
// and whole GROUPs.
#include "attend.h"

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

// Each of `blocks` is: its first query's row, and its sequence's first row and end. Training also
// gets dropout, and log_totals[heads][PADDED_ROWS(rows)]: log2 of each softmax's denominator.
KERNEL attention(global const float16 *data, global const int *blocks, int rows, OPERAND_PARAMETERS,
                 global float *log_totals, DROPOUT_PARAMETERS)
{
    const panels qkv = {data, PADDED_ROWS(rows) * PANEL_VECTORS};
    const operand to = OPERAND_FROM_PARAMETERS;
    blocks += 3 * get_global_id(0);
    const int row = blocks[0], begin = blocks[1], end = blocks[2];
    const int count = min(QUERY_BLOCK, end - row), span = get_global_id(1), part = to.width / 16;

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
