// What `qed synth` asks of a masked language model.
#pragma once

#include "host/text/sentence.h"

typedef struct {
    const char *word; // if masked, the word to be replaced, or NULL where one is to be inserted
    bool masked;
    double draw; // from 0 up to 1: the only randomness that the filler may use for this slot
    char *fill;  // the answer for a masked slot, from g_malloc(): one word, best not `word`
} qed_slot;

// What stands in the slot: NULL while it waits to be filled.
static inline const char *qed_slot_text(const qed_slot *slot)
{
    return slot->masked ? slot->fill : slot->word;
}

typedef struct {
    const qed_sentence *src;
    qed_slot *slots; // the translation, in order
    unsigned count;
} qed_cloze;

typedef struct {
    // Sets `fill` in every masked slot of `count` clozes, each of which has at least one.
    bool (*fill)(void *context, qed_cloze *clozes, size_t count, GError **error);
    void *context;
    // Sees each block of qed_triplet before its clozes, and may point into it until the next. May
    // be NULL.
    bool (*prepare)(void *context, const GPtrArray *triplets, GError **error);
} qed_filler;
