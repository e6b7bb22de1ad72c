// The edits of TER: tercom's greedy search for blocks of words to move, and the distance left.
#pragma once

#include "host/labels/edit_path.h"

#include <stdbool.h>

// Returns shifts plus distance. The search gives up after `effort` steps of about a table cell
// each; it then sets `cut_short`, and the count may be too high.
int qed_count_ter_edits(const qed_edit_pair *pair, int64_t effort, bool *cut_short);
