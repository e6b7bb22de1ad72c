// Exact counts of the phrases of training text, from which a model's table of them is made.
#pragma once

#include "host/features/phrases.h"
#include "host/features/texts.h"

typedef struct {
    GHashTable *counts;
    uint32_t least; // a phrase that was seen less often did not fit into the table
} qed_tally;

qed_tally qed_tally_new(void);
void qed_tally_clear(qed_tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_tally, qed_tally_clear)

void qed_tally_add(qed_tally *tally, const qed_aligner *aligner, const qed_text_group *group);

// The most frequent phrases, as many as fit.
GBytes *qed_tally_store(qed_tally *tally, size_t most_bytes);

// What the stored table would say of a phrase, had `held_out` not been counted.
qed_seen qed_tally_look_up(const qed_tally *tally, const qed_tally *held_out, uint64_t key);

// Whether a stored table has nearly all of a tally's phrases, as it would had it counted them.
bool qed_tally_is_in(const qed_tally *tally, qed_memory stored);
// As qed_tally_look_up(), for a table whose own tally is gone.
qed_seen qed_tally_take_from(const qed_tally *held_out, qed_memory stored, uint64_t key);
