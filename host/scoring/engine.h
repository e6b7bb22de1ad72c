// One member of a model on a device: all that scoring needs to know of its architecture.
#pragma once

#include "host/models/encoder.h"
#include "host/models/model.h"
#include "host/scoring/compute.h"

typedef struct qed_engine qed_engine;

// Each architecture's engine begins with this.
struct qed_engine {
    qed_windowing windowing;
    int capacity, width;      // of its batches
    bool gives_probabilities; // in the place of logits, for readouts of one row
    qed_precision precision;
    // Queues the work from `windows`, whose rows the batch has reserved in that order, to the
    // batch's `tag_logits` and `hter`.
    bool (*start)(qed_engine *engine, qed_batch *batch, const GPtrArray *windows, GError **error);
    void (*free)(qed_engine *engine);

    // A part of a member has these in the place of `start`. The first takes no state, and the last
    // gives none but fills the batch.
    int state_in, state_out; // floats a token
    bool (*start_part)(qed_engine *engine, qed_batch *batch, const GPtrArray *windows,
                       const float *state, float *next_state, GError **error);
};

// `member` must outlive the engine.
qed_engine *qed_engine_new(const qed_member *member, qed_compute compute, GError **error);
void qed_engine_free(qed_engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_engine, qed_engine_free)

qed_engine *qed_bering_engine_new(const qed_member *member, qed_compute compute, GError **error);
qed_engine *qed_ceqe_engine_new(const qed_member *member, qed_compute compute, GError **error);
qed_engine *qed_chip_engine_new(const qed_member *member);

// Some layers of a member with an encoder. No other kind can be cut.
typedef struct {
    qed_layer_range layers;
    int capacity; // the same in all the parts
} qed_part;

qed_engine *qed_bering_part_new(const qed_member *member, qed_compute compute, qed_part part,
                                GError **error);

// The size of batch at which an encoder runs best on a device.
int qed_batch_tokens(const qed_device_info *device);
