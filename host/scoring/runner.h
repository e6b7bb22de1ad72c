// Runs one member of a model on a stream of pairs. It fills one batch while the device works on the
// batch before.
#pragma once

#include "host/scoring/engine.h"

// One member's view of one pair.
typedef struct {
    int windows, unfinished;
    bool foreign; // as in qed_window
    bool unsound; // some number was not finite
    float hter;
    float *p_bad[QED_TAG_KINDS];
} qed_estimate;

void qed_estimate_clear(qed_estimate *estimate);

typedef struct qed_runner qed_runner;

// `member` must outlive the runner. A NULL `part` is the whole member.
qed_runner *qed_runner_new(const qed_member *member, qed_compute compute, const qed_part *part,
                           GError **error);
void qed_runner_free(qed_runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_runner, qed_runner_free)

qed_precision qed_runner_precision(const qed_runner *runner);

// Later calls fill `estimate` in; it is whole once nothing of it is `unfinished`.
bool qed_runner_add(qed_runner *runner, qed_pair pair, qed_estimate *estimate, GError **error);
// Finishes every estimate.
bool qed_runner_drain(qed_runner *runner, GError **error);

// The same in single steps. The runners of a member's parts make the same batches if they are given
// the same pairs between the same steps.

void qed_runner_queue(qed_runner *runner, qed_pair pair, qed_estimate *estimate);
// Of the windows that are in no batch yet.
size_t qed_runner_queued_tokens(const qed_runner *runner);
int qed_runner_capacity(const qed_runner *runner);

// Starts a batch of queued windows, and then finishes the batch before. A part that is not the
// first starts from the `state` that the part before it gave for this batch. A part that is not the
// last fills no estimates in, and gives the finished batch's state in `next_state`.
bool qed_runner_step(qed_runner *runner, GBytes *state, GBytes **next_state, GError **error);
// Only finishes.
bool qed_runner_finish(qed_runner *runner, GBytes **next_state, GError **error);
