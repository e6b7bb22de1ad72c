// Runs one member of a model on a stream of pairs. It fills one batch while the device works on the
// batch before.
#pragma once

#include "host/models/model.h"
#include "host/scoring/compute.h"

// One member's view of one pair.
typedef struct {
    int windows, unfinished;
    bool foreign; // as in qed_window
    float hter;
    float *p_bad[QED_TAG_KINDS];
} qed_estimate;

void qed_estimate_clear(qed_estimate *estimate);

typedef struct qed_runner qed_runner;

// `member` must outlive the runner.
qed_runner *qed_runner_new(const qed_member *member, qed_compute compute, GError **error);
void qed_runner_free(qed_runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_runner, qed_runner_free)

// Later calls fill `estimate` in; it is whole once nothing of it is `unfinished`.
bool qed_runner_add(qed_runner *runner, qed_pair pair, qed_estimate *estimate, GError **error);
// Finishes every estimate.
bool qed_runner_drain(qed_runner *runner, GError **error);
