// Notices sentences in a language that the training text did not have. It works for any language,
// best for widely translated ones, ignores letter case, and takes raw and tokenised text alike.
// All text is valid UTF-8.
#pragma once

#include <glib.h>
#include <stdbool.h>

// One thread at a time may use a learner. It holds about 5 MiB a language, for 16 at most.
typedef struct qed_familiarity_learner qed_familiarity_learner;

qed_familiarity_learner *qed_familiarity_learner_new(void);
void qed_familiarity_learner_free(qed_familiarity_learner *learner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_familiarity_learner, qed_familiarity_learner_free)

// A set is usually in one language. Sets that share a language come to share a profile.
void qed_familiarity_begin_set(qed_familiarity_learner *learner);
void qed_familiarity_add(qed_familiarity_learner *learner, const char *text);
// Returns a new table of about 28 KiB a language: the same bytes for the same text, on any
// machine. Without any text it is empty.
GBytes *qed_familiarity_finish(qed_familiarity_learner *learner);

// Checks the layout only: other damage gives wrong answers, but never a bad read.
bool qed_familiarity_is_sound(GBytes *table);
// A new table of the languages in both. If they are too many, the last of `older` give way.
GBytes *qed_familiarity_join(GBytes *newer, GBytes *older);
// False where the evidence is too little, and for an empty or unsound table. Safe to use from
// several threads at once.
bool qed_is_foreign(GBytes *table, const char *text);
