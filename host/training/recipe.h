// The choices that shape a training run.
#pragma once

#include "host/base/error.h"
#include "host/models/batch.h"

// What is trained besides the heads. The embeddings never are.
typedef enum { QED_TUNE_NOTHING, QED_TUNE_ADAPTER, QED_TUNE_ALL } qed_tuning;

typedef struct {
    qed_tuning tuning;
    int rank; // of the adapter
    double epochs, pretrain_epochs;
    int batch; // pairs in a step
    double rate, head_rate;
    double warm_up; // share of the steps; the rate then falls to zero
    double clip;    // the gradient's greatest norm
    double dropout;
    double bad_weight, hter_weight; // in the loss
    int mix;                        // the heads read the mean of this many last layers; 0: half
    qed_pooling pooling;
    bool per_task;  // one member each for HTER, the MT and the source
    int eval_every; // steps; 0: an epoch
    int patience;   // evaluations without a gain before it stops
    int dev_pairs;  // the most that an evaluation uses
    int seed;
} qed_recipe;

qed_recipe qed_default_recipe(qed_tuning tuning);
// Lee (2020), section 3.2.
qed_recipe qed_paper_recipe(void);

bool qed_recipe_check(const qed_recipe *recipe, GError **error);
char *qed_recipe_describe(const qed_recipe *recipe);
