// The gross failures that post-edited data lacks, made from a pair's good translation.
#pragma once

#include "host/labels/triplet.h"

typedef enum {
    QED_FAILURE_NAME,
    QED_FAILURE_NUMBER,
    QED_FAILURE_DROP,
    QED_FAILURE_UNRELATED,
    QED_FAILURE_COPY,
    QED_FAILURE_KINDS,
} qed_failure_kind;

enum { QED_ALL_FAILURES = (1 << QED_FAILURE_KINDS) - 1 };

const char *qed_failure_name(qed_failure_kind kind);

// From comma-separated names to one bit for each kind.
bool qed_parse_failure_kinds(const char *names, unsigned *kinds, GError **error);

// What failures are made of.
typedef struct {
    GRand *random;
    const GPtrArray *block;        // of qed_triplet, none with an empty side
    const struct qed_names *names; // of the block; NULL if no name is to be changed
} qed_failure_stock;

// Replaces the triplet's `mt`, trying the rarest of `kinds` first, and counts it in `made`.
// Returns false if none of them suits the pair.
bool qed_make_failure(const qed_failure_stock *stock, unsigned kinds, qed_triplet *triplet,
                      size_t made[QED_FAILURE_KINDS]);
