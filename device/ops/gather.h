// Weighted sums of chosen rows of a matrix of f32, which land anywhere in another. The host lists
// them anew for each batch. Every sum runs in the order listed, backward too.
#pragma once

#include "device/device.h"

typedef struct {
    int width;        // of a sum; like all widths and places here, a multiple of 16
    int source_width; // its terms are the beginnings of rows of this width
    GArray *sums, *terms;
} qed_gather;

qed_gather qed_gather_new(int width, int source_width);
void qed_gather_clear(qed_gather *gather);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_gather, qed_gather_clear)

void qed_gather_reset(qed_gather *gather);
// Begins a sum that lands `to` floats into the output. With no terms it is zero.
void qed_gather_begin(qed_gather *gather, size_t to);
void qed_gather_add(qed_gather *gather, int row, float weight);

void qed_gather_run(qed_device *device, qed_gather *gather, qed_buffer *source, qed_buffer *out);
// Adds to `d_source`, which has `rows`.
void qed_gather_backward(qed_device *device, const qed_gather *gather, qed_buffer *d_out, int rows,
                         qed_buffer *d_source);
