// The ways that values take between the rows of one batch of CEQE's windows.
//
// Embeddings and final states have a row for each row of the batch. The layers between work on the
// MT's rows alone.
#pragma once

#include "device/ops/gather.h"
#include "device/ops/spans.h"
#include "host/models/batch.h"
#include "host/models/ceqe_weights.h"

typedef enum {
    QED_EMBED,         // a word's and its affixes' embeddings, summed
    QED_TO_CONTEXT,    // those around an MT word and around its source words
    QED_POS_TO_JOINED, // of an MT word and of its source words
    QED_FEATURES_TO_JOINED,
    QED_HIDDEN_TO_STATES, // an MT word's own; for a source word, the mean of its MT words'
    QED_SOURCE_TO_STATES, // a source word's embedding
    QED_ROUTES
} qed_route;

typedef struct {
    const qed_ceqe_layout *layout;
    qed_gather gathers[QED_ROUTES];
    GArray *spans;   // of qed_span: each window's MT rows
    GArray *origins; // of int32_t: the batch's row of each of those
} qed_routes;

qed_routes qed_routes_new(const qed_ceqe_layout *layout);
void qed_routes_clear(qed_routes *routes);

// Also writes the features into the batch's inputs, which become the final states.
void qed_routes_plan(qed_routes *routes, qed_batch *batch, const GPtrArray *windows);
