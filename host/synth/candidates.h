// The words that may fill a masked slot: those of the user's references, which are whole words of
// the right language. Drawing only on their pieces also spares most of the decoder's work.
#pragma once

#include "host/synth/filler.h"
#include "host/text/tokenizer.h"

typedef struct qed_candidates qed_candidates;

// `triplets` holds qed_triplet, with at least one reference word, and must outlive all use.
qed_candidates *qed_candidates_new(const qed_tokenizer *tokenizer, const GPtrArray *triplets);
void qed_candidates_free(qed_candidates *candidates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_candidates, qed_candidates_free)

// The int32_t ids of the pieces that the candidates are scored by.
const GArray *qed_candidate_pieces(const qed_candidates *candidates);

// How many mask tokens stand for a masked slot.
unsigned qed_count_masks(const qed_candidates *candidates, const qed_slot *slot);

// What the model says at a slot's masks: a row for each, in the order of qed_candidate_pieces().
typedef struct {
    const float *values;
    size_t rows, stride;
} qed_logits;

// Draws the word for one slot of a cloze. Returns NULL if the logits are not numbers.
const char *qed_draw_candidate(const qed_candidates *candidates, const qed_cloze *cloze,
                               unsigned index, qed_logits logits);
