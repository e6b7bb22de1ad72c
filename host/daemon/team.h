// A daemon and its workers as threads of this process, for one job on several devices.
#pragma once

#include "host/net/uplink.h"
#include "host/scoring/compute.h"

typedef struct {
    char *const *models, *const *devices; // each ends in NULL
    qed_compute compute;                  // without a device
    bool force_cut;
    const qed_observer *observer;
} qed_team_options;

typedef struct qed_team qed_team;

// Returns when the models are loaded.
qed_team *qed_team_start(const qed_team_options *options, GError **error);
qed_daemon_address qed_team_address(const qed_team *team);
// Free its clients first.
void qed_team_free(qed_team *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_team, qed_team_free)
