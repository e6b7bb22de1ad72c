// The plain edit distance from many orders of the MT words to one post-edit, 64 cells at a time
// (Myers's bit-vector algorithm). It never exceeds what qed_find_edit_path() finds with its beam.
#pragma once

#include "host/labels/edit_path.h"

enum { QED_LEVENSHTEIN_LANES = 64 };

typedef struct qed_levenshtein qed_levenshtein;

// The pair's post-edit is not empty.
qed_levenshtein *qed_levenshtein_new(const qed_edit_pair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_levenshtein, g_free)

int qed_levenshtein_distance(qed_levenshtein *post_edit, const uint32_t *mt, int mt_count);
