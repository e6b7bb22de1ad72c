// The choices that shape a training run.
#pragma once

#include "host/models/model.h"

// What is trained besides the heads. An encoder's embeddings never are.
typedef enum { QED_TUNE_NOTHING, QED_TUNE_ADAPTER, QED_TUNE_ALL } qed_tuning;

// How the MT's words are measured on dev: alone, or in one pool with the gaps as at WMT20.
typedef enum { QED_BY_MCC, QED_BY_F1_MULT, QED_BY_POOLED_MCC, QED_WORD_METRICS } qed_word_metric;

typedef struct {
    qed_architecture architecture;
    qed_tuning tuning;
    int rank; // of the adapter
    double epochs, pretrain_epochs;
    int batch; // pairs in a step
    double rate, head_rate;
    double warm_up; // share of the steps; the rate then falls to zero
    double decay;   // unless 0, it stays instead, and shrinks by this factor when dev gets worse
    double clip;    // the gradient's greatest norm
    double dropout;
    double bad_weight, hter_weight; // in the loss
    double balance; // how far BAD counts more in a set that has less of it, from 0 to 1
    int mix;        // the heads read the mean of this many last layers; 0: half
    qed_pooling pooling;
    bool per_task;  // one member each for HTER, the MT and the source
    int eval_every; // steps; 0: an epoch
    int patience;   // evaluations without a gain before it stops
    int dev_pairs;  // the most that an evaluation uses
    int seed;
    qed_word_metric metric;

    qed_ceqe_design design;
    int vocabulary;    // the most words with embeddings of their own
    double table_size; // MiB for the aligner and the phrases
} qed_recipe;

qed_recipe qed_default_recipe(qed_tuning tuning);
// Lee (2020), section 3.2.
qed_recipe qed_paper_recipe(void);

qed_recipe qed_default_ceqe_recipe(void);
// Hu et al. (2018), sections 2 and 3.
qed_recipe qed_paper_ceqe_recipe(void);
// Small enough for a chip's image, whatever the data.
qed_recipe qed_chip_ceqe_recipe(void);

bool qed_recipe_check(const qed_recipe *recipe, GError **error);
char *qed_recipe_describe(const qed_recipe *recipe);
