// Runs an operation on made-up numbers, on the device and in plain C.
#pragma once

#include "device/ops/backend.h"
#include "device/random.h"

typedef struct {
    int rows, width, outputs, head_width;
} qed_trial_shape;

// Returns the relative error, or NaN if the device failed. An operation that writes an operand is
// followed by a linear layer, the only thing that can read one.
typedef double qed_trial(qed_backend *backend, qed_trial_shape shape);

qed_trial qed_trial_linear, qed_trial_gelu, qed_trial_layer_norm, qed_trial_attention;

// An array of qed_span: more sequences than a tile has, from one row long to `longest`, in no order
// of length. `rows` receives their sum.
GArray *qed_trial_spans(int longest, int *rows);

// `rows` is the longest of several sequences, and `outputs` the units.
qed_trial qed_trial_gru;

// Holds a layer run in one launch to the same layer run step by step, with which it must agree
// exactly: the error is 0 or 1. `outputs` is its inner width.
qed_trial qed_trial_layer;

// The error that rounding to a precision explains.
double qed_trial_tolerance(qed_precision precision);
