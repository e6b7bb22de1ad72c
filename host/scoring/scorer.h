// The pipeline behind every entrance: segments in, results out in the same order, in bounded
// memory.
#pragma once

#include "host/models/model.h"
#include "host/scoring/compute.h"

typedef struct {
    qed_compute compute;
    bool pretokenized;
    const char *pair; // the text's languages as from qed_parse_pair, or NULL if they are unknown
    bool (*deliver)(void *context, const qed_result *result, GError **error);
    void *context;
} qed_scorer_options;

typedef struct qed_scorer qed_scorer;

// Several opened `models` make an ensemble. They and the device must outlive the scorer.
qed_scorer *qed_scorer_new(qed_model *const *models, size_t count,
                           const qed_scorer_options *options, GError **error);
void qed_scorer_free(qed_scorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_scorer, qed_scorer_free)

// The models' names, joined by "+".
const char *qed_scorer_name(const qed_scorer *scorer);
// As from qed_join_precisions.
char *qed_scorer_precision(const qed_scorer *scorer);

// Takes the segment's strings, and delivers the results that are ready.
bool qed_scorer_add(qed_scorer *scorer, qed_segment *segment, GError **error);
// Delivers all the rest.
bool qed_scorer_flush(qed_scorer *scorer, GError **error);
