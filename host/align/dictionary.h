// What an aligner has learned, cut down to be stored in a model.
#pragma once

#include "host/align/lexicon.h"

// A probability has one byte, on a logarithmic scale.
float qed_probability_of_code(unsigned code);

// Keeps at most `most` of the entries, those with the most `evidence`: how often their words were
// linked. A pair that was linked only once is left out, so that the text that the aligner learned
// from looks like any other.
GBytes *qed_dictionary_new(const qed_lexicon *lexicon, float *const probabilities[QED_SIDES],
                           const float *evidence, size_t most);
