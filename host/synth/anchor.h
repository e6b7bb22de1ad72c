// A source word and the words that are known to translate it.
#pragma once

#include "host/labels/triplet.h"

typedef struct {
    unsigned src;
    unsigned start, end; // in the post-edit
} qed_anchor;

// Returns the post-edit with `words` in the anchor's place. The triplet's links are mended so that
// exactly the anchor's source word takes the blame.
qed_sentence *qed_replace_anchor(qed_triplet *triplet, qed_anchor anchor, const char *const *words,
                                 unsigned count);
