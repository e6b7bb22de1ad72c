// Sequences of any lengths, as runs of a matrix's rows.
#pragma once

#include "device/device.h"

typedef struct {
    int32_t begin, end;
} qed_span;

// The longest comes first, so that those which a GRU takes together end at about the same step.
typedef struct {
    qed_buffer *list; // of qed_span
    int count;
} qed_spans;

// Sorts `spans`, an array of qed_span that is not empty.
qed_spans qed_spans_upload(qed_device *device, GArray *spans);
