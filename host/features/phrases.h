// The phrases that CEQE counts in its training text, and looks up for its features: n-grams, and
// words together with their source.
#pragma once

#include "host/features/tables.h"
#include "host/formats/annotations.h"

// A pair, spelled out and aligned.
typedef struct {
    int counts[QED_SIDES];
    qed_form *forms[QED_SIDES];
    qed_choice *choices[QED_SIDES];
    GArray *links; // of qed_link
} qed_analysis;

qed_analysis qed_analyse(const qed_aligner *aligner, const qed_sentence *src,
                         const qed_sentence *target);
void qed_analysis_clear(qed_analysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_analysis, qed_analysis_clear)

// An n-gram may reach past the sentence's ends, so this many more end after its last word.
enum { QED_OVERHANG = QED_LONGEST_NGRAM - 1 };

// The keys of the n-grams that end at a word, shortest first.
void qed_ngram_keys(const qed_analysis *pair, int side, int end, uint64_t keys[QED_LONGEST_NGRAM]);

// A target word with its source word; then with the word before it too, or the next source word.
enum { QED_PAIRINGS = 3 };
void qed_pairing_keys(const qed_analysis *pair, int word, uint64_t keys[QED_PAIRINGS]);

// How often a phrase stood in good text, and in MT, on the scale of qed_count_code().
typedef struct {
    uint8_t good, made;
} qed_seen;

// 16 for each doubling.
uint8_t qed_count_code(uint32_t count);
uint32_t qed_count_of_code(uint8_t code);

typedef struct {
    qed_seen (*look_up)(const void *context, uint64_t key);
    const void *context;
} qed_memory;

// The counts in a model's tables.
qed_memory qed_stored_memory(const qed_tables *tables);
void qed_store_seen(qed_key_table table, uint64_t key, qed_seen seen);
