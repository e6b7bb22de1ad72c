// Reads triplets in blocks: large enough to train an aligner on, and small enough for memory.
#pragma once

#include "host/labels/triplet.h"

typedef struct qed_blocks qed_blocks;

// `paths` has one for each qed_triplet_part; those of the MT and the links may be NULL.
qed_blocks *qed_blocks_open(const char *const *paths, const char *encoding, GError **error);
void qed_blocks_free(qed_blocks *blocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_blocks, qed_blocks_free)

// Returns a new array of qed_triplet with their `line` and `text`; at the end it is empty. A short
// last block is joined to the one before it.
GPtrArray *qed_blocks_next(qed_blocks *blocks, GError **error);

// The share of the input handed out so far, or a negative number when its size is unknown.
double qed_blocks_progress(const qed_blocks *blocks);
