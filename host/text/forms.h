// The forms and stems of a sentence's words, in all of Unicode.
#pragma once

#include "firmware/model/inputs/forms.h"
#include "host/text/sentence.h"

qed_spelling qed_spelling_of(uint32_t character);

// Returns a new array with a form for each word.
qed_form *qed_find_forms(const qed_sentence *sentence);
// Returns the keys of the words' stems, after that of the aligner's empty word.
uint64_t *qed_find_stems(const qed_sentence *sentence);
