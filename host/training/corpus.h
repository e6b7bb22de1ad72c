// Labelled pairs as the windows that a model reads, on disk and in any order.
#pragma once

#include "host/formats/wmt_set.h"
#include "host/models/model.h"

// One window and what the model should say of it. A target runs from 0 to 1, or is NAN if unknown.
typedef struct {
    size_t index; // in its corpus
    const char *set;
    size_t line;
    qed_window *window;
    float *targets; // one a readout
    float hter;
    float rarity; // the odds of a BAD MT word in the corpus, over those in its set
} qed_item;

void qed_item_free(qed_item *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_item, qed_item_free)

typedef struct qed_corpus qed_corpus;

qed_corpus *qed_corpus_new(const qed_windowing *windowing, const char *scratch_folder,
                           GError **error);
void qed_corpus_free(qed_corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_corpus, qed_corpus_free)

// A teacher's opinion of an example, and its share in the targets that also have a label.
typedef struct {
    const qed_result *result;
    float weight;
} qed_lesson;

// A pair with an empty side is left out, since no model is asked about one.
bool qed_corpus_add(qed_corpus *corpus, const char *set, const qed_example *example,
                    qed_lesson lesson, GError **error);

size_t qed_corpus_count(const qed_corpus *corpus);
qed_item *qed_corpus_get(const qed_corpus *corpus, size_t index, GError **error);

// Whether any item has a target for the output.
bool qed_corpus_has(const qed_corpus *corpus, int output);
// The mean target of an output, or NAN if it has none.
double qed_corpus_mean(const qed_corpus *corpus, int output);
// Changes whenever the items do.
char *qed_corpus_digest(const qed_corpus *corpus);
