#include "device/ops/attention.h"

#include "device/ops/operand.h"
#include "device/sources.h"
#include "opencl/layout.h"

void qed_add_query_blocks(GArray *blocks, int begin, int end)
{
    for (int first = begin; first < end; first += QUERY_BLOCK) {
        const qed_query_block block = {first, begin, end};
        g_array_append_val(blocks, block);
    }
}

// The fewest columns that are whole heads and whole groups.
static int span_of(const qed_linear *reader, int head_width)
{
    int span = head_width;
    while (span % qed_linear_group_width(reader) != 0)
        span += head_width;
    return span;
}

char *qed_attention_defines(const qed_linear *reader, int head_width)
{
    return g_strdup_printf("%s -DHEAD_WIDTH=%d -DGROUP=%d -DSPAN=%d", reader->backend->defines,
                           head_width, qed_linear_group_width(reader), span_of(reader, head_width));
}

static void attend(qed_buffer *qkv, const qed_sequences *sequences, int head_width, qed_operand to,
                   qed_buffer *log_totals, qed_dropout dropout)
{
    g_autofree char *defines = qed_attention_defines(to.layer, head_width);
    qed_launch(to.layer->backend->device, (qed_kernel){qed_source_attention, "attention", defines},
               sequences->block_count, to.layer->inputs / span_of(to.layer, head_width),
               ARGUMENTS(BUFFER(qkv), BUFFER(sequences->blocks), INTEGER(sequences->rows),
                         OPERAND(to), BUFFER(log_totals), DROPOUT(dropout)));
}

void qed_attention(qed_buffer *qkv, const qed_sequences *sequences, int head_width, qed_operand to)
{
    attend(qkv, sequences, head_width, to, NULL, (qed_dropout){0});
}

void qed_attention_forward(const qed_attention_record *record, const qed_sequences *sequences,
                           qed_dropout dropout)
{
    // An f32 operand is a plain matrix, and needs nothing of its layer but the width.
    const qed_linear reader = {.backend = record->backend, .inputs = record->width};
    attend(record->qkv, sequences, record->head_width, (qed_operand){&reader, record->out},
           record->log_totals, dropout);
}

void qed_attention_backward(const qed_attention_record *record, const qed_sequences *sequences,
                            qed_dropout dropout, qed_buffer *d_out, qed_buffer *d_qkv)
{
    const qed_backend *backend = record->backend;
    g_autofree char *defines =
        g_strdup_printf("%s -DHEAD_WIDTH=%d -DGROUP=HEAD_WIDTH -DSPAN=HEAD_WIDTH", backend->defines,
                        record->head_width);
    qed_launch(backend->device,
               (qed_kernel){qed_source_attention_backward, "attention_backward", defines},
               sequences->block_count, record->width / record->head_width,
               ARGUMENTS(BUFFER(record->qkv), BUFFER(sequences->blocks), INTEGER(sequences->rows),
                         INTEGER(record->width), BUFFER(record->out), BUFFER(record->log_totals),
                         BUFFER(d_out), BUFFER(d_qkv), DROPOUT(dropout)));
}
