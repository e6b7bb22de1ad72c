#include "device/ops/spans.h"

static int longest_first(const void *left, const void *right)
{
    const qed_span *a = left, *b = right;
    return (b->end - b->begin) - (a->end - a->begin);
}

qed_spans qed_spans_upload(qed_device *device, GArray *spans)
{
    g_array_sort(spans, longest_first);
    return (qed_spans){qed_buffer_copy(device, spans->data, sizeof(qed_span) * spans->len),
                       (int)spans->len};
}
