// Word alignments: which source words go with which target words.
#pragma once

#include "firmware/model/inputs/alignment.h"
#include "host/base/error.h"

// Reads blank-separated "i-j" pairs for sentences of the given lengths into a new array of
// qed_link, ordered by source word. The caller adds file and line to an error.
GArray *qed_parse_links(const char *text, unsigned src_count, unsigned target_count,
                        GError **error);
