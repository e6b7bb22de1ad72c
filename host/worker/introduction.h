// What a worker tells the daemon about its device.
#pragma once

#include "host/net/messages.h"
#include "host/worker/gauge.h"

// `memory` is the most to offer, or 0. The message lies in `arena`, and has no inlet yet.
Qed__Hello *qed_introduce(qed_arena *arena, qed_compute compute, uint64_t memory, qed_gauge *gauge);
