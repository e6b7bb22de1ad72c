// Writes results in the format the user asked for.
#pragma once

#include "host/formats/reader.h"

#include <stdio.h>

typedef struct {
    const char *path;   // NULL or "-": standard output. For "wmt", a prefix.
    const char *format; // NULL: by the path's extension; else text on a terminal, jsonl otherwise
    const qed_input *input; // NULL, or what the output must not destroy
} qed_output;

typedef struct qed_writer qed_writer;
typedef struct qed_output_format qed_output_format;

// By its `name` or, if that is NULL, by the extension of `path`. NULL if there is none.
const qed_output_format *qed_find_output_format(const char *name, const char *path);

// Fails at once if the output cannot be made, before any work is spent on it.
qed_writer *qed_writer_open(const qed_output *output, GError **error);
// Writes rows with no header, as for a file, to the caller's `streams`: one for each of the
// format's files. `name` is for messages.
qed_writer *qed_writer_of_rows(const qed_output_format *format, FILE *const *streams,
                               const char *name);
const qed_output_format *qed_writer_format(const qed_writer *writer);

// `model` is the name of the model that made the result. A result whose segment has a `problem`
// needs nothing else set.
bool qed_writer_add(qed_writer *writer, const char *model, const qed_result *result,
                    GError **error);
// Adds the rows that another writer of this format has put in `output`.
bool qed_writer_copy_rows(qed_writer *writer, const char *output, bool has_header, GError **error);
// Hands the rows so far to whoever reads a pipe or terminal.
bool qed_writer_flush(qed_writer *writer, GError **error);
// Output files appear only now.
bool qed_writer_finish(qed_writer *writer, GError **error);

void qed_writer_free(qed_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_writer, qed_writer_free)
