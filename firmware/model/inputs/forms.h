// What can be told of a word from its spelling alone.
#pragma once

#include "firmware/model/inputs/keys.h"

typedef enum { QED_OTHER, QED_LOWER, QED_UPPER, QED_DIGIT, QED_PUNCTUATION } qed_shape_kind;

typedef struct {
    uint32_t folded; // a letter in lower case, a digit in ASCII, and anything else as it is
    qed_shape_kind kind;
} qed_spelling;

// The host knows all of Unicode, and a chip what its image holds.
typedef struct {
    qed_spelling (*spell)(const void *context, uint32_t character);
    const void *context;
} qed_alphabet;

enum { QED_AFFIXES = 4 };

// Keys take no notice of letter case, but for those that say so.
typedef struct {
    uint64_t word;
    uint64_t ending;               // case and last letters: stands in for a rare word
    uint64_t affixes[QED_AFFIXES]; // two beginnings, an end, and case with the last letter
    bool is_punctuation, is_name, is_number;
} qed_form;

// `word` is `size` bytes of valid UTF-8.
qed_form qed_form_of(qed_alphabet alphabet, const char *word, size_t size);
// The key by which the aligner knows a word.
uint64_t qed_stem_of(qed_alphabet alphabet, const char *word, size_t size);
