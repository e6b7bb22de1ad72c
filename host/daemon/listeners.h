// The daemon's sockets, and who may connect to them.
#pragma once

#include "host/base/observer.h"
#include "host/net/socket.h"

enum { QED_MAX_LISTENERS = 4 };

typedef struct {
    qed_address clients[QED_MAX_LISTENERS];
    size_t client_count;
    qed_address workers;
    // With keys all TCP is encrypted. The two lists are read anew for each connection.
    qed_keys keys;
    const char *client_list, *worker_list;
} qed_listening;

// Fails, with the cure, if it would let strangers in.
bool qed_check_listening(const qed_listening *listening, GError **error);

typedef struct {
    qed_listening bound; // with the ports that were taken
    qed_address inside;  // for clients in this process
    const qed_observer *observer;
    void *context;
    qed_socket *clients, *workers, *gate, *watchers[2];
} qed_listeners;

// Clear them even if this fails.
bool qed_listeners_open(qed_listeners *listeners, const qed_listening *listening,
                        const qed_observer *observer, GError **error);
// Admits or refuses those who wait. Returns how many handshakes have failed since the last call.
unsigned qed_listeners_guard(qed_listeners *listeners);
// Waits until all other sockets of the context are closed.
void qed_listeners_clear(qed_listeners *listeners);
