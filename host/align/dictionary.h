// What an aligner has learned, cut down to be stored in a model.
#pragma once

#include "host/align/lexicon.h"

// A probability has one byte, on a logarithmic scale. An aligner numbers its entries by that byte.
enum { QED_PROBABILITY_CODES = 256 };
float qed_probability_of_code(unsigned code);

// Keeps at most `most` of the entries, those with the most `evidence`: how often their words were
// linked. A pair that was linked only once is left out, so that the text that the aligner learned
// from looks like any other.
GBytes *qed_dictionary_new(const qed_lexicon *lexicon, float *const probabilities[QED_SIDES],
                           const float *evidence, size_t most);

// As qed_lexicon_find(), with the code of each side's word given the other.
void qed_dictionary_find(GBytes *dictionary, const qed_sentence *src, const qed_sentence *target,
                         uint32_t *const cells[QED_SIDES]);
