// Reads what clients and workers have sent, and hands it to the part that deals with it.
#pragma once

#include "host/daemon/state.h"

// Reads a bounded amount, so that no flood holds up the rest.
void qed_read_mail(qed_daemon *daemon);
