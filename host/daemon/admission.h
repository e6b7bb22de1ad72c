// Which requests the daemon takes on.
#pragma once

#include "host/daemon/requests.h"

enum { QED_QUEUE_BYTES = 256 * QED_MIB };

// Checks an order, finds its models, and opens it. The error is the client's answer.
bool qed_admit(qed_daemon *daemon, qed_order *order, GError **error);
