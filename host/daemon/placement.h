// Gives each model a precision, asks the planner, and makes the routes follow its plan.
#pragma once

#include "host/daemon/routes.h"

void qed_place(qed_daemon *daemon);
