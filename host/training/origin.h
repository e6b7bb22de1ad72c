// Where a run of training starts: a member, and what its architecture needs to read text.
#pragma once

#include "host/training/sets.h"
#include "host/training/train.h"

typedef struct {
    qed_model *model; // with no --init, a member that has no weights
    qed_pretrained *pretrained;
    qed_study *study;
    qed_windowing windowing;
} qed_origin;

// What a model to go on from settles is written into `recipe`.
bool qed_origin_open(qed_origin *origin, const qed_training *job, qed_recipe *recipe,
                     GError **error);
// Sets `windowing`. For that CEQE studies the training text.
bool qed_origin_prepare(qed_origin *origin, const qed_training *job, const qed_set_reading *reading,
                        GError **error);
void qed_origin_clear(qed_origin *origin);
