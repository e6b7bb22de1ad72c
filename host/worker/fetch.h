// Finds the files of an assignment on this machine, or gets them from the daemon. Either way they
// are checked by their hashes.
#pragma once

#include "host/base/observer.h"
#include "host/net/uplink.h"
#include "host/worker/assignment.h"

// Sets the assignment's model. It may take long, and stops if the assignment is cancelled.
bool qed_fetch_model(qed_assignment *assignment, const qed_daemon_address *daemon,
                     const qed_observer *observer, GError **error);
