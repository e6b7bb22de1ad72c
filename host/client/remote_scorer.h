// What scoring/scorer.h does, done by a daemon: segments in, results out in the same order, in
// bounded memory.
#pragma once

#include "host/base/observer.h"
#include "host/client/client.h"
#include "host/formats/segment.h"

// All that these point to must outlive the scorer.
typedef struct {
    qed_daemon_address daemon;
    double patience;       // seconds that the daemon may be away; 0 for the defaults
    char **models;         // NULL: the daemon's first
    const char *precision; // NULL: whichever the daemon has when the job begins
    const char *pair;      // may be NULL
    bool pretokenized;
    bool flag_failures; // a segment that fails is delivered with a problem, and the job goes on
    bool one_version;   // fail rather than go on with a model that the daemon has reloaded
    bool (*deliver)(void *context, const qed_result *result, GError **error);
    void *context;
    const qed_observer *observer;
} qed_remote_options;

typedef struct qed_remote_scorer qed_remote_scorer;

// Fails at once if the daemon is not there, or lacks the models.
qed_remote_scorer *qed_remote_scorer_new(const qed_remote_options *options, GError **error);
void qed_remote_scorer_free(qed_remote_scorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_remote_scorer, qed_remote_scorer_free)

// Of the model that made the result being delivered.
const char *qed_remote_scorer_name(const qed_remote_scorer *scorer);
// With `one_version` these are known from the start, and stay.
const char *qed_remote_scorer_fingerprint(const qed_remote_scorer *scorer);
const char *qed_remote_scorer_precision(const qed_remote_scorer *scorer);

bool qed_remote_scorer_add(qed_remote_scorer *scorer, qed_segment *segment, GError **error);
bool qed_remote_scorer_flush(qed_remote_scorer *scorer, GError **error);
