// From a word to its embedding's row and its class.
#pragma once

#include "firmware/model/inputs/forms.h"

enum { QED_UNKNOWN_ROW, QED_END_ROW, QED_FIRST_WORD_ROW, QED_MOST_ROWS = 1 << 16 };
// The classes that qed learns come first, and then those that stand for given POS tags.
enum { QED_LEARNED_CLASSES = 128, QED_MOST_CLASSES = 1024, QED_STOP_WORD = 1 << 15 };

typedef struct {
    qed_key_table words;         // from a word or an ending to its row
    const uint16_t *row_classes; // with QED_STOP_WORD
    int rows, classes;
} qed_entries;

// Whether every row's class is one of the classes.
bool qed_entries_are_sound(const qed_entries *entries);

typedef struct {
    uint16_t row, class;
    bool is_known, is_stop_word;
} qed_entry;

// A word that is not known has the row of its ending.
qed_entry qed_entry_of(const qed_entries *entries, const qed_form *form);
