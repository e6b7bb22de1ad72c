// Multi-head self-attention over sequences of mixed length that lie one after another, unpadded.
#pragma once

#include "device/ops/linear.h"

// A head's width is a multiple of this.
enum { QED_HEAD_STEP = 16 };

// A few neighbouring queries, and the sequence that they attend to, as row numbers.
typedef struct {
    int32_t first, begin, end;
} qed_query_block;

// Appends to `blocks` those of the sequence in rows `begin` to `end`.
void qed_add_query_blocks(GArray *blocks, int begin, int end);

typedef struct {
    qed_buffer *blocks; // of qed_query_block
    int block_count, rows;
} qed_sequences;

// `qkv` is from qed_linear_panels: each row's queries, keys and values.
void qed_attention(qed_buffer *qkv, const qed_sequences *sequences, int head_width, qed_operand to);
