// Files that belong together line for line.
#pragma once

#include "host/formats/lines.h"

// Reads the next line of each of `files` into `lines`; that of a NULL file is all zero. Fails,
// naming both counts, when one file ends before another.
qed_read qed_lockstep_next(qed_lines *const *files, size_t count, qed_line *lines, GError **error);

// The same, but a line with a `problem` is a failure too.
qed_read qed_lockstep_next_sound(qed_lines *const *files, size_t count, qed_line *lines,
                                 GError **error);

// Opens each path that is not NULL. Returns a new array of qed_lines, with NULL for the others.
GPtrArray *qed_lockstep_open(const char *const *paths, size_t count, const char *encoding,
                             GError **error);

// qed_lockstep_next_sound() for what qed_lockstep_open() returned.
qed_read qed_lockstep_read(GPtrArray *files, qed_line *lines, GError **error);
