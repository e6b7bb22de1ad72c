// The workers, as the daemon knows them. To tell the two apart, such a record is called a hand.
#pragma once

#include "host/daemon/requests.h"

typedef struct {
    GBytes *peer;
    unsigned number;
    char *host, *device;
    qed_origin origin;
    const Qed__Hello *hello;
    qed_arena *arena;
    const Qed__Offer *offers[QED_PRECISIONS]; // NULL where it has none

    gint64 heard_at;
    bool leaving;
    char *loss; // why it is about to be dropped
    qed_mishap mishap;

    // Until `excused_at` it gets no work at all if it has a fault, and else none of what it
    // refused.
    char *fault;
    GHashTable *refusals; // reasons, by the unit's number
    gint64 excused_at, penalty;

    uint64_t bytes_used;
    unsigned stages, loading, batches;
    bool isolating;         // it runs a suspect segment, and nothing else
    uint64_t reserved_turn; // in which it takes nothing, so as to become idle for one
    uint64_t segments;
} qed_hand;

// Fails if the message makes no sense.
bool qed_hand_join(qed_daemon *daemon, GBytes *peer, const qed_origin *origin,
                   const Qed__Hello *hello, qed_arena *arena, GError **error);
// Its routes must have ended.
void qed_hand_remove(qed_daemon *daemon, qed_hand *hand);
// Its process id if it runs on this machine, and else 0.
GPid qed_hand_pid(const qed_hand *hand);

// Marks it lost if that fails.
bool qed_hand_tell(qed_daemon *daemon, qed_hand *hand, const Qed__ToWorker *message);
void qed_hand_lose(qed_hand *hand, qed_mishap mishap, const char *reason);

// Each time, it stays out twice as long.
void qed_hand_take_out(qed_daemon *daemon, qed_hand *hand, const char *reason);
void qed_hand_refuses(qed_daemon *daemon, qed_hand *hand, const qed_unit *unit, const char *reason);
void qed_hand_excuse(qed_daemon *daemon, qed_hand *hand);
// Why it will not run the unit, or NULL.
const char *qed_hand_refusal(const qed_hand *hand, const qed_unit *unit);

static inline bool qed_hand_is_usable(const qed_hand *hand)
{
    return !hand->loss && !hand->fault && !hand->leaving;
}

// Sends the heartbeats, marks the silent as lost, and excuses those whose time is up.
void qed_roster_tend(qed_daemon *daemon);
