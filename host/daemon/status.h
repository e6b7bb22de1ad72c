// The daemon's state as JSON: the source of `qed status`, /health, /info and /metrics.
#pragma once

#include "host/daemon/state.h"

json_t *qed_daemon_status(const qed_daemon *daemon);
