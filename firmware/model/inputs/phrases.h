// The phrases that CEQE counts in its training text, and looks up for its features: n-grams, and
// words together with their source.
#pragma once

#include "firmware/model/inputs/alignment.h"
#include "firmware/model/inputs/forms.h"

enum { QED_LONGEST_NGRAM = 5 };

// A pair, spelled out and aligned.
typedef struct {
    int counts[QED_SIDES];
    qed_form *forms[QED_SIDES];
    qed_choice *choices[QED_SIDES];
    qed_link *links;
    int link_count;
} qed_analysis;

// An n-gram may reach past the sentence's ends, so this many more end after its last word.
enum { QED_OVERHANG = QED_LONGEST_NGRAM - 1 };

// The keys of the n-grams that end at a word, shortest first.
void qed_ngram_keys(const qed_analysis *pair, int side, int end, uint64_t keys[QED_LONGEST_NGRAM]);

// A target word with its source word; then with the word before it too, or the next source word.
enum { QED_PAIRINGS = 3 };
void qed_pairing_keys(const qed_analysis *pair, int word, uint64_t keys[QED_PAIRINGS]);

// How often a phrase stood in good text, and in MT, with 16 for each doubling.
typedef struct {
    uint8_t good, made;
} qed_seen;

typedef struct {
    qed_seen (*look_up)(const void *context, uint64_t key);
    const void *context;
} qed_memory;

// The counts in a model's table, which must outlast it.
qed_memory qed_memory_of(const qed_key_table *ngrams);
