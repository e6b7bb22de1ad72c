// ZeroMQ sockets. One thread at a time may use each, and no call here waits.
#pragma once

#include "host/net/address.h"
#include "host/net/keys.h"
#include "host/net/messages.h"

#include <zmq.h>

typedef struct qed_socket qed_socket;

// A peer that sends a frame above `largest_frame` is cut off.
qed_socket *qed_socket_new(void *context, int type, int64_t largest_frame, GError **error);
void qed_socket_free(qed_socket *socket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_socket, qed_socket_free)
void qed_socket_set(qed_socket *socket, int option, int value);
void qed_context_free(void *context);

// With a secret among `keys`, TCP is encrypted and admits only whom the context's gate admits to
// `domain`. Bind such addresses last. Sets the port if it was 0.
bool qed_socket_bind(qed_socket *socket, qed_address *address, const qed_keys *keys,
                     const char *domain, GError **error);
// With a peer among `keys`, TCP is encrypted.
bool qed_socket_connect(qed_socket *socket, const qed_address *address, const qed_keys *keys,
                        GError **error);

// Returns a socket on which failed handshakes show. It belongs to `socket`.
qed_socket *qed_socket_watch(qed_socket *socket, GError **error);
// The next ZMQ_EVENT_HANDSHAKE_FAILED_*, or 0.
int qed_next_failure(qed_socket *watcher);

// Waits until one of `sockets` can be read, or `descriptor` unless it is -1. NULLs are passed over.
// Returns whether the descriptor can.
bool qed_wait_for(qed_socket *const *sockets, size_t count, int descriptor, int milliseconds);
void qed_wait_for_room(qed_socket *socket, int milliseconds);

enum { QED_PACKET_FRAMES = 8 };

// A message. On a ROUTER socket the first frame names the peer.
typedef struct {
    GBytes *frames[QED_PACKET_FRAMES];
    size_t count; // may be above QED_PACKET_FRAMES; those are dropped
} qed_packet;

void qed_packet_clear(qed_packet *packet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_packet, qed_packet_clear)

typedef struct {
    char host[64]; // for TCP
    qed_key key;   // if the link is encrypted
} qed_origin;

// Returns false if nothing is there. `origin` may be NULL.
bool qed_receive(qed_socket *socket, qed_packet *packet, qed_origin *origin);

typedef enum { QED_SENT, QED_PEER_FULL, QED_PEER_GONE } qed_sending;

// Frames that are NULL are left out.
qed_sending qed_send(qed_socket *socket, GBytes *const *frames, size_t count);
// `peer` is for a ROUTER socket, and NULL on others.
qed_sending qed_send_message(qed_socket *socket, GBytes *peer, const ProtobufCMessage *message);
