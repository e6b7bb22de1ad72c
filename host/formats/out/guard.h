// Keeps an output from destroying the user's data.
#pragma once

#include "host/formats/reader.h"

// Fails if `path` (NULL for standard output) is an input under any of its names. `prefix`, unless
// NULL, is the WMT set that `path` belongs to: the labels of a set that is being read stay too.
bool qed_guard_input(const qed_input *input, const char *path, const char *prefix, GError **error);
