// The pipeline behind every entrance: segments in, results out in the same order, in bounded
// memory.
#pragma once

#include "host/base/observer.h"
#include "host/models/model.h"

// Where and how to compute.
typedef struct {
    qed_device *device;
    qed_gemm gemm;
    bool precision_chosen; // if not, each model takes its fastest within the fidelity budget
    qed_precision precision;
} qed_compute;

// Opens a device with qed's caches, whose notices go to `observer`.
qed_device *qed_open_device(const char *selector, const qed_observer *observer, GError **error);

typedef struct {
    qed_compute compute;
    bool pretokenized;
    const char *pair; // the text's languages as from qed_parse_pair, or NULL if they are unknown
    bool (*deliver)(void *context, const qed_result *result, GError **error);
    void *context;
} qed_scorer_options;

typedef struct qed_scorer qed_scorer;

// Several opened `models` make an ensemble. They and the device must outlive the scorer.
qed_scorer *qed_scorer_new(qed_model *const *models, size_t count,
                           const qed_scorer_options *options, GError **error);
void qed_scorer_free(qed_scorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_scorer, qed_scorer_free)

// The models' names, joined by "+".
const char *qed_scorer_name(const qed_scorer *scorer);

// Takes the segment's strings, and delivers the results that are ready.
bool qed_scorer_add(qed_scorer *scorer, qed_segment *segment, GError **error);
// Delivers all the rest.
bool qed_scorer_flush(qed_scorer *scorer, GError **error);
