// What can be told of a word from its spelling alone.
#pragma once

#include "host/text/sentence.h"

enum { QED_AFFIXES = 4 };

// Keys take no notice of letter case, but for those that say so.
typedef struct {
    uint64_t word;
    uint64_t ending;               // case and last letters: stands in for a rare word
    uint64_t affixes[QED_AFFIXES]; // two beginnings, an end, and case with the last letter
    bool is_punctuation, is_name, is_number;
} qed_form;

// Returns a new array with a form for each word.
qed_form *qed_find_forms(const qed_sentence *sentence);
