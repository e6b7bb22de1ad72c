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

void qed_attention(qed_buffer *qkv, const qed_sequences *sequences, int head_width, qed_operand to)
{
    const qed_backend *backend = to.layer->backend;
    const int group = PANEL * GROUP_PANELS(to.layer->inputs, backend->precision == QED_INT8);
    int span = head_width;
    while (span % group != 0)
        span += head_width;
    g_autofree char *defines = g_strdup_printf("%s -DHEAD_WIDTH=%d -DGROUP=%d -DSPAN=%d",
                                               backend->defines, head_width, group, span);
    qed_launch(
        backend->device, (qed_kernel){qed_source_attention, "attention", defines},
        sequences->block_count, to.layer->inputs / span,
        ARGUMENTS(BUFFER(qkv), BUFFER(sequences->blocks), INTEGER(sequences->rows), OPERAND(to)));
}
