// Follows the host's heartbeats, and decides when to reset it. Times are in milliseconds.
#pragma once

#include "proto/chip.pb.h"

enum {
    QED_HOST_SILENCE_MS = 3000,
    QED_RESET_PULSE_MS = 500,
};

// Starts as zeros, and so never resets a host that it has not heard.
typedef struct {
    qed_ChipStatus_Host host;
    bool pulsing;
    uint32_t patience; // before the first reset; 0 is for ever
    uint32_t quiet_since, present_since, pulsed_at;
    unsigned doublings; // of the patience
    uint32_t losses, resets;
} qed_supervisor;

void qed_supervisor_hear(qed_supervisor *supervisor, const qed_HostStatus *beat, uint32_t now);
// Returns whether the host has just been lost.
bool qed_supervisor_tend(qed_supervisor *supervisor, uint32_t now);
