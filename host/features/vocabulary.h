// Chooses the words that get embeddings of their own, and gives them classes.
#pragma once

#include "host/features/tables.h"
#include "host/features/texts.h"

// Makes QED_WORD_TABLE and QED_CLASS_TABLE from an array of qed_text_group. A word's class is the
// POS tag that it was mostly given, or else is learned.
void qed_learn_vocabulary(const GPtrArray *groups, int most_rows, GBytes *stored[QED_TABLES]);
