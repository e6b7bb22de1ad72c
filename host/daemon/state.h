// What the parts of the daemon share. From the top, each part uses only those below it:
//
//   daemon.c      the loop
//   mailroom.c    reads messages                status.c   describes it all
//   versions.c    reloads                       dispatch.c sends batches and takes answers
//   placement.c   turns a plan into routes
//   routes.c      a route's life                admission.c checks requests
//   roster.c      the workers                   requests.c  queues and answers them
#pragma once

#include "host/daemon/catalogue.h"
#include "host/daemon/children.h"
#include "host/daemon/daemon.h"
#include "host/net/clock.h"

#include <stdatomic.h>

typedef enum {
    QED_COUNT_REQUESTS,
    QED_COUNT_SEGMENTS,
    QED_COUNT_BATCHES,
    QED_COUNT_TOKENS,
    QED_COUNT_RETRIED,
    QED_COUNT_FAILED,
    QED_COUNT_BAD_MESSAGES,
    QED_COUNT_FAILED_HANDSHAKES,
    QED_COUNT_CLIENTS_LOST,
    QED_COUNT_WORKERS_JOINED,
    QED_COUNT_WORKERS_LOST,
    QED_COUNT_WORKERS_TAKEN_OUT,
    QED_COUNT_PLANS,
    QED_COUNT_RELOADS,
    QED_COUNTERS
} qed_counter;

// The buckets of latency double from a millisecond; the last has no end.
enum { QED_LATENCY_BUCKETS = 18, QED_REFUSALS = QED__ERROR__CODE__CANCELLED + 1 };

typedef struct {
    uint64_t counts[QED_COUNTERS];
    uint64_t refusals[QED_REFUSALS];
    uint64_t latencies[QED_LATENCY_BUCKETS];
    double latency_sum, busy_seconds;
} qed_tally;

struct qed_daemon {
    qed_daemon_options options;
    qed_listeners listeners;
    qed_children *children;
    qed_clock clock;
    qed_tally tally;
    int bell;
    atomic_int stops;
    atomic_bool reload_wanted;
    bool ready, draining, plan_is_stale;
    gint64 started_at;

    GPtrArray *served; // of qed_served, oldest first
    struct qed_reload *reload;

    GHashTable *callers; // those with open requests, by peer
    size_t open_requests, open_segments, open_bytes;
    gint64 next_deadline; // in real time
    GBytes *last_caller;
    gint64 shared_until; // more than one client is about

    GPtrArray *hands; // of qed_hand, by seniority
    GHashTable *hands_by_peer;
    GPtrArray *routes; // of qed_route, fastest first
    uint32_t last_route;
    uint64_t last_batch, turn;
};

static inline gint64 qed_microseconds(double seconds)
{
    return (gint64)(seconds * G_USEC_PER_SEC);
}

static inline void qed_announce(const qed_daemon *daemon, qed_daemon_event event)
{
    if (daemon->options.on_event)
        daemon->options.on_event(daemon->options.context, event);
}
