// Multi-head self-attention over sequences of mixed length that lie one after another, unpadded.
#pragma once

#include "device/ops/elements.h"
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

// The options that build attend.h for writing the input of `reader`.
char *qed_attention_defines(const qed_linear *reader, int head_width);

// What training keeps of a forward pass for the backward one. All of it is f32.
typedef struct {
    qed_backend *backend; // of precision f32
    int width, head_width;
    qed_buffer *qkv;
    qed_buffer *out;        // [rows][width]
    qed_buffer *log_totals; // a float for each head and padded row
} qed_attention_record;

void qed_attention_forward(const qed_attention_record *record, const qed_sequences *sequences,
                           qed_dropout dropout);
// From `d_out`, laid out as qed_linear_panels does it, to d_qkv[rows][3 * width].
void qed_attention_backward(const qed_attention_record *record, const qed_sequences *sequences,
                            qed_dropout dropout, qed_buffer *d_out, qed_buffer *d_qkv);
