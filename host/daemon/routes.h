// A route is a chain of workers that runs one member: its life from loading to its end, and the
// batches that are on it.
#pragma once

#include "host/daemon/roster.h"

typedef enum { QED_LEG_WAITING, QED_LEG_LOADING, QED_LEG_LOADED } qed_leg_state;

// One worker's layers.
typedef struct {
    qed_hand *hand;
    int first, end;
    uint64_t bytes;
    qed_leg_state state;
} qed_leg;

typedef enum {
    QED_ROUTE_LOADING,
    QED_ROUTE_PROBING,
    QED_ROUTE_READY,
    QED_ROUTE_DRAINING,
} qed_route_state;

typedef enum {
    QED_FLIGHT_SMALL, // small requests alone
    QED_FLIGHT_BULK,
    QED_FLIGHT_EXPRESS, // small requests, beyond what the route would otherwise hold
    QED_FLIGHT_ISOLATED,
    QED_FLIGHT_PROBE,
    QED_FLIGHT_KINDS
} qed_flight_kind;

// A batch that has been sent.
typedef struct {
    uint64_t id;
    qed_flight_kind kind;
    GPtrArray *pieces; // lent; none in a probe
    size_t cost;
} qed_flight;

typedef struct {
    uint32_t id;
    qed_unit *unit;
    qed_route_state state;
    bool superseded; // the plan no longer has it, but it serves until its successor can
    double speed;    // as planned, in GFLOP/s for each layer
    double tokens_per_second;
    int batch_tokens;
    GQueue flights;
    unsigned counts[QED_FLIGHT_KINDS];
    gint64 progress_at, probed_at;
    unsigned leg_count;
    qed_leg legs[];
} qed_route;

qed_route *qed_route_add(qed_daemon *daemon, qed_unit *unit, const qed_leg *legs, unsigned count,
                         double speed);
// Queues the pieces that are on it again.
void qed_route_end(qed_daemon *daemon, qed_route *route, qed_mishap mishap);

// NULL unless the hand is on it.
qed_route *qed_route_find(const qed_daemon *daemon, const qed_hand *hand, uint32_t id);
bool qed_unit_is_ready(const qed_daemon *daemon, const qed_unit *unit);

void qed_route_note_loaded(qed_daemon *daemon, qed_hand *hand, const Qed__Loaded *loaded);

// Takes `pieces`, which are not lent yet.
void qed_route_send(qed_daemon *daemon, qed_route *route, qed_flight_kind kind, GPtrArray *pieces);
void qed_route_probe(qed_daemon *daemon, qed_route *route);
// Takes a flight off the route. The caller frees it, once its pieces are back.
void qed_route_land(qed_route *route, qed_flight *flight);
void qed_flight_free(qed_flight *flight);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_flight, qed_flight_free)

// Drops lost workers with their routes, loads what has room, and ends what has drained.
void qed_routes_advance(qed_daemon *daemon);
// Probes those that are due, and gives up on those that are late.
void qed_routes_tend(qed_daemon *daemon);
