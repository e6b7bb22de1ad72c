#include "device/ops/conv.h"

#include "device/internal.h"
#include "device/sources.h"

// `bias` is the kernel's last argument, or none.
static void run(const qed_conv *conv, const char *name, qed_spans spans, qed_buffer *taps,
                qed_buffer *out, qed_argument bias)
{
    const int vectors = conv->filters / 16;
    qed_launch(conv->device, (qed_kernel){qed_source_conv, name, ""}, spans.count, QED_CONV_WIDTHS,
               ARGUMENTS(BUFFER(taps), BUFFER(out), BUFFER(spans.list), INTEGER(vectors),
                         INTEGER(QED_CONV_TAPS * vectors), INTEGER(conv->out_width / 16), bias));
}

void qed_convolve(const qed_conv *conv, qed_spans spans, qed_buffer *taps, qed_buffer *bias,
                  qed_buffer *out)
{
    run(conv, "convolve", spans, taps, out, BUFFER(bias));
}

void qed_convolve_backward(const qed_conv *conv, qed_spans spans, qed_buffer *d_out,
                           qed_buffer *d_taps)
{
    run(conv, "convolve_backward", spans, d_taps, d_out, (qed_argument){0});
}
