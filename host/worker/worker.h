// Lends one device to a daemon. It keeps nothing that the daemon could not give it again.
//
// The thread that runs it only talks, so heartbeats go on while a second thread computes and a
// third fetches weights.
#pragma once

#include "host/net/uplink.h"
#include "host/scoring/compute.h"

typedef struct {
    qed_daemon_address daemon;
    qed_compute compute; // a chosen precision is the only one offered
    uint64_t memory;     // the most of the device's to offer; 0 is all
    unsigned inlet_port; // for activations over TCP; 0 is any
    const qed_observer *observer;
    void (*alive)(void); // is called at least twice a second while all is well; may be NULL
} qed_worker_options;

typedef struct qed_worker qed_worker;

// Checks and measures the device.
qed_worker *qed_worker_new(const qed_worker_options *options, GError **error);
// Works until it is stopped or its device fails. It outlasts any absence of the daemon.
bool qed_worker_run(qed_worker *worker, GError **error);
// From any thread. The first call lets it finish what it holds, and the second does not.
void qed_worker_stop(qed_worker *worker);

// Returns false if its device hangs. Then neither can be freed.
bool qed_worker_free(qed_worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_worker, qed_worker_free)
