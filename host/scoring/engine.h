// One member of a model on a device: all that scoring needs to know of its architecture.
#pragma once

#include "host/models/model.h"
#include "host/scoring/compute.h"

typedef struct qed_engine qed_engine;

// Each architecture's engine begins with this.
struct qed_engine {
    qed_windowing windowing;
    int capacity, width; // of its batches
    // Queues the work from `windows`, whose rows the batch has reserved in that order, to the
    // batch's `tag_logits` and `hter`.
    bool (*start)(qed_engine *engine, qed_batch *batch, const GPtrArray *windows, GError **error);
    void (*free)(qed_engine *engine);
};

// `member` must outlive the engine.
qed_engine *qed_engine_new(const qed_member *member, qed_compute compute, GError **error);
void qed_engine_free(qed_engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_engine, qed_engine_free)

qed_engine *qed_bering_engine_new(const qed_member *member, qed_compute compute, GError **error);
