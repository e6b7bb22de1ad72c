// Reads the user's labelled sets into corpora, checking all of them before any training.
#pragma once

#include "host/scoring/scorer.h"
#include "host/training/corpus.h"

// A PREFIX that has .src, .mt and .pe files but no labels is raw text, and is labelled first.
// With teachers, .src and .mt are enough.
typedef struct {
    const char *scratch_folder; // empty at first
    const qed_observer *observer;
    GHashTable *dev_sources;   // training rows with one of these are dropped
    const GPtrArray *teachers; // of qed_model; may be NULL
    float teacher_weight;
    qed_compute teacher_compute;
    bool annotated;       // whether to read alignments, POS and features
    const char *encoding; // of the user's files
} qed_set_reading;

// Shows `take` each example of each set. It may steal what the example owns.
typedef bool qed_take_example(void *context, const char *set, qed_example *example, GError **error);
bool qed_read_sets(const qed_set_reading *reading, char *const *prefixes, qed_wmt_use use,
                   qed_take_example *take, void *context, GError **error);

// Returns at most `most` pairs, evenly spread, as qed_example. Sets `dev_sources` from all of them.
GArray *qed_read_dev_sets(qed_set_reading *reading, char *const *prefixes, size_t most,
                          GError **error);

bool qed_read_training_sets(const qed_set_reading *reading, char *const *prefixes,
                            qed_corpus *corpus, GError **error);

// The example's text, for a scorer.
qed_segment qed_segment_of(const qed_example *example);

// An empty array of qed_example that owns them.
GArray *qed_examples_new(void);
