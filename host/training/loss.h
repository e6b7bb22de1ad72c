// The losses of Lee (2020): squared error for HTER, and cross-entropy with a weight on BAD for
// tags.
#pragma once

#include "host/training/corpus.h"
#include "host/training/recipe.h"

// Each output's loss is a mean over the whole step, however that is split into batches.
typedef struct {
    float weights[QED_OUTPUTS]; // of one target
    float bad_weight, balance;
} qed_objective;

// `items` are all the qed_item of a step.
qed_objective qed_objective_for(const qed_recipe *recipe, const bool tasks[QED_OUTPUTS],
                                const GPtrArray *items);

// Returns an item's share of the loss, and replaces the model's outputs by their gradients.
double qed_take_loss(const qed_objective *objective, const qed_item *item, float *tag_logits,
                     float *hter);
