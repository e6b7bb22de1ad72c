// The models that are served, and the change from one version of a model to the next.
#pragma once

#include "host/daemon/state.h"

bool qed_versions_open(qed_daemon *daemon, GError **error);
// Goes on with a reload, and drops the versions that nothing needs any more.
void qed_versions_advance(qed_daemon *daemon);
void qed_versions_clear(qed_daemon *daemon);

bool qed_served_is_ready(const qed_daemon *daemon, const qed_served *served);
// Why the plan has no route for one of its members, or NULL.
const char *qed_served_problem(const qed_served *served);
