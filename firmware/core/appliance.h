// The whole firmware but for the board. From the top, each part uses only those below it:
//
//   appliance.c   the client's line, and the LEDs
//   terminal.c    a person's requests             editor.c, page.c   typing, and replies as text
//   service.c     one request's life              results.c          a result as a message
//   host_line.c   offload and heartbeats          supervisor.c       when to reset the host
//   slots.c       the model, and its update       messages.c         nanopb
#pragma once

#include "firmware/core/terminal.h"

// After a zero byte, the client's line carries frames until none has come for so long.
enum { QED_CLIENT_SILENCE_MS = 2000 };

// Starts as zeros.
typedef struct {
    qed_service service;
    qed_terminal terminal;
    qed_link_end client;
    bool framed;
    uint8_t last_framed_byte;
    enum { QED_LISTENING, QED_REQUESTED, QED_SERVING, QED_REPLYING } turn;
    uint32_t heard_at;
} qed_appliance;

void qed_appliance_start(qed_appliance *appliance);
// Returns whether it has more to do. If not, the board may sleep until its next interrupt.
bool qed_appliance_step(qed_appliance *appliance);
