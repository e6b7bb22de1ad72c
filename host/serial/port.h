// The computer's end of a serial line to a chip: proto/link.h on a terminal device.
#pragma once

#include "host/base/error.h"

typedef struct qed_port qed_port;

// Takes the device for this process alone, and starts to call the chip.
qed_port *qed_port_open(const char *path, GError **error);
void qed_port_free(qed_port *port);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_port, qed_port_free)

typedef struct {
    enum { QED_PORT_QUIET, QED_PORT_SESSION, QED_PORT_MESSAGE, QED_PORT_BEAT } kind;
    GBytes *bytes; // of a message or a beat
} qed_port_event;

void qed_port_event_clear(qed_port_event *event);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_port_event, qed_port_event_clear)

// Tends the line for up to `milliseconds`, which should be well under a tenth of a second. With a
// new session, whatever was sent before is lost. Fails if the device has gone.
bool qed_port_wait(qed_port *port, int milliseconds, qed_port_event *event, GError **error);

// Outside a session these do nothing. A message takes its turn after those before it.
void qed_port_send(qed_port *port, GBytes *message);
void qed_port_beat(qed_port *port, GBytes *beat);
