// One factor of a low-rank update (Hu et al., 2021), forward and backward. qed_linear_run does the
// product that widens; these are the rest.
#pragma once

#include "device/device.h"

enum { QED_RANK_STEP = 16 };

typedef struct {
    qed_device *device;
    int rank, width;
    qed_buffer *values, *gradient; // [rank][width]
    qed_buffer *transposed;        // a copy as [width][rank]
} qed_factor;

// Brings the copy up to date.
void qed_factor_refresh(const qed_factor *factor);

// reduced[rows][rank] = x[rows][width] * factor'. Both are padded.
void qed_factor_reduce(const qed_factor *factor, qed_buffer *x, int rows, qed_buffer *reduced);

// gradient += reduced' * x
void qed_factor_add_gradient(const qed_factor *factor, qed_buffer *reduced, qed_buffer *x,
                             int rows);
