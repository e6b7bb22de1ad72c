// Gives a study the text of the user's sets, but for what has a source of dev.
#pragma once

#include "host/training/sets.h"

// The lists end in NULL, or are NULL. A parallel set is raw text in PREFIX.src and PREFIX.ref.
typedef struct {
    char *const *train, *const *artificial, *const *parallel;
} qed_studied_sets;

bool qed_study_sets(const qed_set_reading *reading, qed_studied_sets sets, qed_study *study,
                    GError **error);
