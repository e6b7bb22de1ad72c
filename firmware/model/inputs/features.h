// What CEQE reads of each word: its embeddings' rows and its features.
#pragma once

#include "firmware/model/inputs/entries.h"
#include "firmware/model/inputs/phrases.h"

// The 31 features of Marmot come first, and qed's own follow. A byte of QED_FEATURE_ONE means 1.
enum { QED_BASELINE_FEATURES = 31, QED_FEATURES = 64, QED_FEATURE_ONE = 250 };

typedef struct {
    uint16_t row, class;
    uint32_t affixes[QED_AFFIXES]; // hashes
    uint8_t features[QED_FEATURES];
} qed_word_input;

// The baseline features of an MT word, in the order of the columns of Marmot's files.
typedef struct {
    float is_stop_word, is_punctuation, is_name, is_number;
    float longest_before, longest_after; // known n-gram that ends at the word, or starts at it
    float back_off[3];                   // of the trigrams that end at, surround and start at it
    float source_before, source_after;   // the longest n-grams again, for its source word
} qed_baseline;

typedef struct {
    qed_entry entry;
    int links, partner; // the likeliest of its links, or -1
    qed_seen ending_here[QED_LONGEST_NGRAM];
} qed_word_notes;

typedef struct {
    const qed_analysis *pair; // neither side is empty
    qed_entries entries;
    qed_memory memory;
    qed_key_table ngrams; // where `memory` will probably look
    qed_function *log2;
    const qed_baseline *baselines;    // of the MT's words, if they are given
    qed_word_notes *notes[QED_SIDES]; // room for each word, and QED_OVERHANG more
} qed_describing;

// The MT gets one more input than it has words: its end, which answers for the last gap.
void qed_describe_words(const qed_describing *job, qed_word_input *const inputs[QED_SIDES]);

typedef struct {
    bool is_unknown, is_stop_word;
    bool is_twin; // is linked to a word that is spelled alike
} qed_word_marks;

qed_word_marks qed_marks_of(const qed_word_input *input);
