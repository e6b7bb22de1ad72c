// Makes a model from labelled sets, in the phases of Lee (2020), whatever its architecture.
#pragma once

#include "host/scoring/scorer.h"
#include "host/training/ranks.h"
#include "host/training/recipe.h"

// The lists end in NULL. All but `dev` may be NULL, and one of `pretrain` and `train` may be.
typedef struct {
    char **pretrain; // phase one: artificial sets, for HTER and the MT's tags
    char **train;    // phase two
    char **dev;
    char **parallel; // more text for CEQE's tables
    char **pairs;    // the languages, to record in the model
    char *encoding;  // of all those files; NULL for UTF-8
    char *output;
    char *encoder; // unless there is `init`; NULL for the default
    char *init;    // a model to go on from
    char **teachers;
    double teacher_weight;
    qed_recipe recipe;
    qed_compute compute;
    bool recompute;
    double checkpoint_seconds;
    const qed_observer *observer;
    qed_ranks ranks; // zero: this process trains alone
} qed_training;

// Run again after an interruption, it goes on from its checkpoints in `output`. Of several
// ranks, the first writes that folder and the others read it.
bool qed_train(const qed_training *training, GError **error);
