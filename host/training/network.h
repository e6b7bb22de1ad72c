// A whole model under training, as the training loop sees it.
#pragma once

#include "host/training/loss.h"
#include "host/training/parameters.h"
#include "host/training/states.h"

typedef struct {
    qed_encoding encoding; // its weights are where training starts
    qed_precision precision;
    const qed_recipe *recipe;
    const qed_corpus *train, *dev;
    const char *scratch_folder;
    bool recompute;
    const qed_tables *tables; // CEQE has these in the place of a pretrained encoder
} qed_network_setup;

typedef struct qed_network qed_network;

qed_network *qed_network_new(const qed_network_setup *setup, GError **error);
void qed_network_free(qed_network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_network, qed_network_free)

qed_parameters *qed_network_parameters(qed_network *network);
// Call whenever the parameters have changed.
void qed_network_refresh(qed_network *network);

// Adds the gradient of the loss on `items`, which are qed_item of the training corpus. Dropout
// depends only on the seed, `step`, the item and the place in it.
bool qed_network_learn(qed_network *network, const GPtrArray *items, const qed_objective *objective,
                       long step, double *loss, GError **error);

// Shows `see` the outputs for each of `items`, which are of the dev corpus.
typedef void qed_see_outputs(void *context, const qed_item *item, float *tag_logits, float *hter);
bool qed_network_predict(qed_network *network, const GPtrArray *items, qed_see_outputs *see,
                         void *context, GError **error);

// The model's own tensors. They may refer to the files of those that training started from.
qed_tensors *qed_network_export(const qed_network *network, GError **error);
