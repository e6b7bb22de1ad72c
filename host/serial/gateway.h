// The daemon's entrance for a chip. It has a thread, which is a client of the daemon, and which
// sends a heartbeat only when the daemon has just answered it.
#pragma once

#include "host/base/json.h"
#include "host/base/observer.h"
#include "host/net/address.h"

// All that these point to must outlive the gateway.
typedef struct {
    const char *path;
    const qed_address *daemon;
    double reset_after; // seconds of silence after which the chip resets this machine; 0 is never
    const qed_observer *observer;
} qed_gateway_options;

typedef struct qed_gateway qed_gateway;

// A port that is missing is waited for. Fails if it is there, but of no use.
qed_gateway *qed_gateway_start(const qed_gateway_options *options, GError **error);
// Takes leave of the chip, so that it resets nothing.
void qed_gateway_free(qed_gateway *gateway);

// The port's state and the chip's last heartbeat. For any thread.
json_t *qed_gateway_describe(qed_gateway *gateway);
