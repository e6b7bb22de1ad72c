#pragma once

#include "device/ops/backend.h"
#include "host/base/observer.h"

// Where and how to compute.
typedef struct {
    qed_device *device;
    qed_gemm gemm;
    bool precision_chosen; // if not, each model takes its fastest within the fidelity budget
    qed_precision precision;
} qed_compute;

// Opens a device with qed's caches, whose notices go to `observer`.
qed_device *qed_open_device(const char *selector, const qed_observer *observer, GError **error);

// A precision that was not chosen gives way to f32 if it fails.
qed_backend *qed_compute_backend(qed_compute compute, qed_model_shape shape, GError **error);

// One name if the precisions of an ensemble's models are alike, and else all, joined by "+".
char *qed_join_precisions(const qed_precision *precisions, size_t count);
