// The thread that owns a worker's device. The calls here only queue work for it.
#pragma once

#include "host/worker/gauge.h"
#include "host/worker/stage.h"

typedef struct qed_executor qed_executor;

// `bell` rings when it fails, and when it takes activations off its queue.
qed_executor *qed_executor_new(qed_bench *bench, qed_gauge *gauge, int bell);
// Unload every assignment first.
void qed_executor_free(qed_executor *executor);

void qed_executor_load(qed_executor *executor, qed_assignment *assignment);
void qed_executor_unload(qed_executor *executor, qed_assignment *assignment);
// `batch` lies in `arena`. `state` may be NULL.
void qed_executor_run(qed_executor *executor, qed_assignment *assignment, const Qed__Batch *batch,
                      qed_arena *arena, GBytes *state);

unsigned qed_executor_queued_states(const qed_executor *executor);
// After a failure it runs nothing more.
const GError *qed_executor_failure(const qed_executor *executor);
