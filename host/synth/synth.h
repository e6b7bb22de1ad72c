// From a parallel corpus to a labelled set of artificial triplets.
#pragma once

#include "host/synth/failures.h"
#include "host/synth/filler.h"
#include "host/synth/fold.h"

// The MT comes from at most one of `labels.mt_path`, `commands` and `filler`. With none, a pair
// that is not drawn for a failure keeps its good translation.
typedef struct {
    qed_label_job labels; // the corpus's translations stand in for post-edits
    qed_mt_commands commands;
    const char *work_path; // for the commands
    unsigned folds;
    const qed_filler *filler;
    double failure_share;
    unsigned failure_kinds;     // one bit for each qed_failure_kind
    const char *const *exclude; // files of sources to leave out; ends in NULL, or is NULL
    uint32_t seed;
} qed_synth_job;

int qed_count_mt_sources(const qed_synth_job *job);

// qed_synth() begins with this. It lets a caller refuse a wrong call before loading a filler.
bool qed_check_synth_job(const qed_synth_job *job, GError **error);

bool qed_synth(const qed_synth_job *job, GError **error);
