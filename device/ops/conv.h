// 1-D convolution at the widths 1, 3, 5 and 7, with zeros beyond a sequence's ends, and a ReLU.
//
// The products are one linear layer's work. Its outputs, the taps, are [width][place in the
// window][filter]; these operations add up the taps of neighbouring rows.
#pragma once

#include "device/ops/spans.h"

enum { QED_CONV_WIDTHS = 4, QED_CONV_TAPS = QED_CONV_WIDTHS * QED_CONV_WIDTHS };

typedef struct {
    qed_device *device;
    int filters;   // of each width; a multiple of 16
    int out_width; // a row of the output begins with [width][filter], and the rest is left alone
} qed_conv;

void qed_convolve(const qed_conv *conv, qed_spans spans, qed_buffer *taps, qed_buffer *bias,
                  qed_buffer *out);
// `d_out` is the gradient before the ReLU.
void qed_convolve_backward(const qed_conv *conv, qed_spans spans, qed_buffer *d_out,
                           qed_buffer *d_taps);
