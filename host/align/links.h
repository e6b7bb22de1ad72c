// Word alignments: which source words go with which target words.
#pragma once

#include "host/base/error.h"

#include <stdint.h>

enum { QED_SOURCE_SIDE, QED_TARGET_SIDE, QED_SIDES };

typedef struct {
    uint32_t src, target; // word positions, from 0
} qed_link;

// Reads blank-separated "i-j" pairs for sentences of the given lengths into a new array of
// qed_link, ordered by source word. The caller adds file and line to an error.
GArray *qed_parse_links(const char *text, unsigned src_count, unsigned target_count,
                        GError **error);

// Joins the two directions of an alignment by grow-diag-final-and, into a new array of qed_link
// ordered by source word. Each direction gives every word its partner, or -1.
GArray *qed_join_directions(const int *target_of_src, int src_count, const int *src_of_target,
                            int target_count);
