// The training loop: one pass of the schedule over one corpus, for some of the outputs.
#pragma once

#include "host/training/curve.h"
#include "host/training/ranks.h"
#include "host/training/validation.h"

typedef struct {
    const char *name;
    qed_network_setup setup;
    bool tasks[QED_OUTPUTS];
    double epochs;
    const char *checkpoint; // the stage goes on from this file if it is there
    double checkpoint_seconds;
    qed_curves *curves;
    const qed_ranks *ranks; // they share each step; only the first evaluates and writes
    // Gets the network whenever it is the best so far on dev.
    bool (*keep)(void *context, const qed_network *network, const qed_validation *found,
                 GError **error);
    void *context;
} qed_stage;

// However often it is interrupted, `keep` is last called with the same weights.
bool qed_run_stage(const qed_stage *stage, GError **error);
