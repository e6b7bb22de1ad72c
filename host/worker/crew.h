// The workers of one process, a thread each.
#pragma once

#include "host/worker/worker.h"

typedef struct qed_crew qed_crew;

// Starts a worker on each of `devices`, which are selectors that end in NULL; NULL is the best
// device. `options` has no device, and its port is that of the first. If `together`, the failure of
// one stops them all.
qed_crew *qed_crew_start(const qed_worker_options *options, char *const *devices, bool together,
                         GError **error);
// As qed_worker_stop().
void qed_crew_stop(qed_crew *crew);
// Waits for them all, and reports the first failure.
bool qed_crew_wait(qed_crew *crew, GError **error);

// Returns false if a device hangs, so that its worker and that one's sockets remain.
bool qed_crew_free(qed_crew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_crew, qed_crew_free)
