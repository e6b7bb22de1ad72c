// Decides which keys may connect to a context's encrypted sockets (ZeroMQ's RFC 27). Without a gate
// ZeroMQ admits any key, so open it before such a socket is bound.
#pragma once

#include "host/net/socket.h"

qed_socket *qed_gate_new(void *context, GError **error);

typedef bool qed_admits(void *context, const char *domain, const char *key);
// Answers all who are waiting.
void qed_gate_serve(qed_socket *gate, qed_admits *admits, void *context);
