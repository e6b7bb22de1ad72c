// Numbers the pairs of a source and a target word that have met in some sentence pair.
#pragma once

#include "host/align/links.h"
#include "host/text/sentence.h"

// The entries that stand for every pair that never met.
enum { QED_UNSEEN_PAIR, QED_UNSEEN_TWINS };

// Word 0 is the empty word, to which words without a translation are linked. Both languages share
// their ids, so two words that are spelled alike, twins, have the same.
typedef struct {
    uint32_t words[QED_SIDES];
} qed_lexicon_entry;

typedef struct {
    GHashTable *ids;     // from a stem's key to word id
    GArray *stems;       // of uint64_t: and back
    GPtrArray *partners; // for each word id, a table from target word id to entry
    GArray *entries;     // of qed_lexicon_entry
} qed_lexicon;

void qed_lexicon_init(qed_lexicon *lexicon);
void qed_lexicon_clear(qed_lexicon *lexicon);

// Writes the entry of each source word with each target word to `cells`, a row a source word. The
// empty word has the first row and the first column. Only with `learn` does the lexicon change.
void qed_lexicon_find(qed_lexicon *lexicon, const qed_sentence *src, const qed_sentence *target,
                      bool learn, uint32_t *cells);
