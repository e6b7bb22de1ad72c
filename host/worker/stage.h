// A member, or some of its layers, at work on a device.
//
// Batches carry text, and every stage of a route makes the same windows from it. So the daemon
// needs no tokenizer, and only bare activations pass between stages.
#pragma once

#include "host/net/uplink.h"
#include "host/scoring/compute.h"
#include "host/worker/assignment.h"

// What all the stages on one device share.
typedef struct {
    qed_compute compute;
    qed_splitter *splitters[2]; // for raw and for pretokenized text
    qed_daemon_address daemon;
    void *context;     // ZeroMQ's
    atomic_uint pulse; // is odd while the device is waited for, and grows with each wait
} qed_bench;

typedef struct qed_stage qed_stage;

qed_stage *qed_stage_new(qed_bench *bench, qed_assignment *assignment, GError **error);
void qed_stage_free(qed_stage *stage);

int qed_stage_capacity(const qed_stage *stage);
// Of what the device has been left working on.
size_t qed_stage_running_tokens(const qed_stage *stage);

// Starts on a batch, and passes on what was started before. `state` is NULL in a first stage. Any
// failure is the device's.
bool qed_stage_start(qed_stage *stage, const Qed__Batch *batch, qed_arena *arena, GBytes *state,
                     GError **error);
// Passes on what was started last.
bool qed_stage_finish(qed_stage *stage, GError **error);
