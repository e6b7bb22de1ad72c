// A word aligner: IBM model 2 with a prior for the diagonal, trained in both directions.
// Add sentence pairs, train once, then align any pairs, seen or not, from any number of threads.
#pragma once

#include "host/align/links.h"
#include "host/text/sentence.h"

typedef struct qed_aligner qed_aligner;

qed_aligner *qed_aligner_new(void);
void qed_aligner_free(qed_aligner *aligner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_aligner, qed_aligner_free)

// Memory is bounded: very long pairs are ignored, and so is all that follows about 60,000 pairs of
// 20 words.
void qed_aligner_add(qed_aligner *aligner, const qed_sentence *src, const qed_sentence *target);

// The result does not depend on `threads`, where 0 means one a core.
void qed_aligner_train(qed_aligner *aligner, unsigned threads);

// A trained aligner in few bytes, and one that only aligns, made from those.
GBytes *qed_aligner_save(const qed_aligner *aligner, size_t most_entries);
qed_aligner *qed_aligner_open(GBytes *saved);

// Returns a new array of qed_link, ordered by source word and then by target word.
GArray *qed_align(const qed_aligner *aligner, const qed_sentence *src, const qed_sentence *target);

// Also fills in a choice for each word of each side.
GArray *qed_align_with_choices(const qed_aligner *aligner, const qed_sentence *src,
                               const qed_sentence *target, qed_choice *const choices[QED_SIDES]);
