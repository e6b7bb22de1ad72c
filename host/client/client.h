// Asks a daemon, and asks again whatever a broken connection or a restart has lost.
#pragma once

#include "host/base/json.h"
#include "host/net/uplink.h"

typedef struct {
    qed_daemon_address daemon;
    double patience;       // seconds that the daemon may be away
    double first_patience; // the same until it has answered once
    bool persistent;       // whether to try again when it is busy or stopping
} qed_client_options;

typedef struct qed_client qed_client;

qed_client *qed_client_new(const qed_client_options *options, GError **error);
// The daemon drops the unanswered requests.
void qed_client_free(qed_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_client, qed_client_free)

// Gives the request an id, and returns that.
uint32_t qed_client_send(qed_client *client, Qed__Request *request);

typedef struct {
    const Qed__Reply *message;
    qed_arena *arena;
} qed_reply;

void qed_reply_clear(qed_reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_reply, qed_reply_clear)

// Gives each request's reply once, in any order, or no message if none comes within `milliseconds`;
// -1 waits on. A refusal is an error of QED_REFUSAL.
bool qed_client_receive(qed_client *client, int milliseconds, qed_reply *reply, GError **error);

void qed_ask_status(qed_client *client);
json_t *qed_take_status(const Qed__Reply *reply, GError **error);
// Both, and the wait between them.
json_t *qed_client_status(qed_client *client, GError **error);
