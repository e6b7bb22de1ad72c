// Takes segments from many clients, plans where the models run, and drives the workers.
//
// It is one thread, which neither tokenizes nor computes. Every other entrance, such as HTTP, is a
// client like any other, in a thread of its own.
#pragma once

#include "device/ops/backend.h"
#include "host/base/json.h"
#include "host/daemon/listeners.h"

typedef enum {
    QED_DAEMON_READY, // its own workers have loaded what they can; also after a reload
    QED_DAEMON_RELOADING,
    QED_DAEMON_STOPPING,
    QED_DAEMON_ALIVE, // several times a second
} qed_daemon_event;

// All that these point to must outlive the daemon.
typedef struct {
    char *const *models; // ends in NULL
    qed_listening listening;
    bool precision_chosen;
    qed_precision precision;
    bool force_cut;

    const GPtrArray *own_workers; // as for qed_children_new
    char **own_environment;
    unsigned expected_workers; // that are started by other means; the first plan waits for them
    bool closed;               // no others will come, so a model that these cannot run is fatal

    size_t queue_segments;
    double worker_timeout; // seconds without a heartbeat
    double batch_timeout;  // seconds that a device may take
    double probe_interval;
    double patience; // seconds that a request waits for workers when there are none

    const qed_observer *observer;
    void (*on_event)(void *context, qed_daemon_event event); // may be NULL
    json_t *(*describe_chips)(void *context);                // a list for the status; may be NULL
    void *context;
} qed_daemon_options;

qed_daemon_options qed_daemon_defaults(void);

typedef struct qed_daemon qed_daemon;

// Opens the sockets and the models.
qed_daemon *qed_daemon_new(const qed_daemon_options *options, GError **error);
// Free its clients and workers in this process first.
void qed_daemon_free(qed_daemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_daemon, qed_daemon_free)

const qed_listeners *qed_daemon_listeners(const qed_daemon *daemon);

// Serves until it is stopped.
bool qed_daemon_run(qed_daemon *daemon, GError **error);

// These are for any thread. After one stop the daemon finishes the requests that it holds, and
// after a second it does not.
void qed_daemon_stop(qed_daemon *daemon);
// Opens the models again, and changes over to those that differ once they are loaded.
void qed_daemon_reload(qed_daemon *daemon);
