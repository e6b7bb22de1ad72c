// A run of scoring that can be split into shards, and that goes on after it was killed.
#pragma once

#include "host/base/observer.h"
#include "host/formats/writer.h"
#include "host/jobs/shard.h"

// All that these point to must outlive the job.
typedef struct {
    qed_output output; // its `input` is the job's
    qed_shard shard;   // 1 of 1 for the whole input
    bool resume;
    double checkpoint_seconds;
    const qed_observer *observer;
} qed_job_options;

typedef struct qed_job qed_job;

// Checks the input and the output, and claims the output for this process.
qed_job *qed_job_open(const qed_job_options *options, GError **error);
// Keeps the rows of a job that is not finished.
void qed_job_free(qed_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_job, qed_job_free)

// Notes something that shapes the results, other than the input and the output's format. Runs go on
// from each other, and shards merge, only if they agree on all of these. `value` may be NULL.
void qed_job_set(qed_job *job, const char *name, const char *value);
// Goes to the first row that no earlier run has scored.
bool qed_job_begin(qed_job *job, GError **error);

// As those of a reader and a writer.
qed_read qed_job_next(qed_job *job, qed_segment *segment, GError **error);
double qed_job_progress(const qed_job *job);
bool qed_job_add(qed_job *job, const char *model, const qed_result *result, GError **error);
bool qed_job_finish(qed_job *job, GError **error);
