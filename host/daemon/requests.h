// Requests from their admission to their one answer.
#pragma once

#include "host/daemon/state.h"
#include "host/scoring/ensemble.h"

typedef struct qed_request qed_request;

// One segment, for one member.
typedef struct {
    qed_ticket ticket;
    qed_request *request;
    qed_unit *unit;
    const Qed__Segment *segment;
    int blame; // for the failures that it was part of
    const Qed__Result *result;
    qed_arena *result_arena;
} qed_piece;

// What admission makes of a message.
typedef struct {
    GBytes *peer;
    uint32_t id;
    const Qed__Score *score;
    qed_arena *arena; // holds `score`
    size_t bytes;     // of the message
    qed_served *served[QED_MAX_REQUEST_MODELS];
    size_t served_count;
    qed_ensemble ensemble;
} qed_order;

bool qed_requests_hold(const qed_daemon *daemon, GBytes *peer, uint32_t id);
// Whether the order is somebody's single question, as against part of a bulk job.
bool qed_is_small_order(const qed_daemon *daemon, const qed_order *order);
size_t qed_segments_held_for(const qed_daemon *daemon, GBytes *peer);

// Takes the order's ensemble.
void qed_request_open(qed_daemon *daemon, qed_order *order);
void qed_request_cancel(qed_daemon *daemon, GBytes *peer, uint32_t id);

// Drops the peer's requests if it has gone.
void qed_send_reply(qed_daemon *daemon, GBytes *peer, uint32_t id, Qed__Reply reply);
// `refusal` is of QED_REFUSAL.
void qed_send_refusal(qed_daemon *daemon, GBytes *peer, uint32_t id, const GError *refusal);

// Ends the requests whose deadline has passed.
void qed_requests_expire(qed_daemon *daemon);
// Ends those whose client has gone, or for which no workers have come.
void qed_requests_tend(qed_daemon *daemon);
void qed_requests_refuse_all(qed_daemon *daemon);

// A piece that is taken from its queue is lent, and then comes back by one of the last two.
void qed_piece_lend(qed_piece *piece);
bool qed_piece_is_pretokenized(const qed_piece *piece);
// `result` is whole, and lies in `arena`.
void qed_piece_answer(qed_daemon *daemon, qed_piece *piece, const Qed__Result *result,
                      qed_arena *arena);

typedef enum {
    QED_BLAMELESS,
    QED_MET_SILENCE, // its worker stopped answering, as when the network is cut
    QED_MET_CRASH,
    QED_MET_NAN,
} qed_mishap;

// Queues it again. After a crash it runs alone, and if that goes wrong twice too, it fails.
void qed_piece_retry(qed_daemon *daemon, qed_piece *piece, qed_mishap mishap);
