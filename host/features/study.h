// Learns CEQE's tables from training text. Add the text, conclude once, then describe pairs.
#pragma once

#include "host/features/description.h"
#include "host/features/texts.h"

// A study holds its text in memory, and passes over what comes after this many words.
enum { QED_MOST_STUDIED_WORDS = 8000000 };

typedef struct qed_study qed_study;

qed_study *qed_study_new(void);
void qed_study_free(qed_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_study, qed_study_free)

// The text that follows is probably in one pair of languages.
void qed_study_begin_set(qed_study *study);
// Takes copies. Returns false once it is full.
bool qed_study_add(qed_study *study, qed_text source, qed_text translation);

typedef struct {
    int most_rows;
    size_t most_bytes; // of the dictionary and the phrases together
    // A model to go on from, or NULL. Its weights rely on its tables, so it only gains languages.
    const qed_tables *kept;
} qed_study_plan;

// The study keeps the tables.
const qed_tables *qed_study_conclude(qed_study *study, qed_study_plan plan, GError **error);

// As qed_describe(), but as if no text with this source had been studied. Otherwise a post-edit
// would give its own labels away, and the model would come to rely on that.
qed_description qed_study_describe(const qed_study *study, const qed_sentence *src,
                                   const qed_sentence *mt, const qed_annotations *given);
