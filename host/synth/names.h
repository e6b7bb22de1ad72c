// Puts one name in the place of another. Capitals show the names, and word links carry them over to
// a script that has no capitals.
#pragma once

#include "host/labels/triplet.h"

typedef struct qed_names qed_names;

// `block` holds qed_triplet with links, which must outlive the result.
qed_names *qed_names_new(const GPtrArray *block);
void qed_names_free(qed_names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_names, qed_names_free)

// Returns NULL if the pair has no name, or the block no other.
qed_sentence *qed_change_name(const qed_names *names, qed_triplet *triplet, GRand *random);
