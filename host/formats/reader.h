// Streams segments out of the user's files, in constant memory.
#pragma once

#include "host/formats/lines.h"
#include "host/formats/segment.h"

// Either `path`, or both `src_path` and `mt_path`. "-" is standard input.
typedef struct {
    const char *path;
    const char *src_path, *mt_path;
    const char *encoding; // NULL: UTF-8. A byte-order mark overrides it.
    bool flag_bad_rows;   // a bad row yields a segment with a `problem` instead of an error
    char *annotation_paths[QED_ANNOTATION_FILES]; // any may be NULL; for blank-separated words
} qed_input;

typedef struct qed_reader qed_reader;

// Never waits for data on a pipe. Two regular files are checked against each other here.
qed_reader *qed_reader_open(const qed_input *input, GError **error);
void qed_reader_free(qed_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_reader, qed_reader_free)

// On QED_READ_ROW the caller owns `segment`.
qed_read qed_reader_next(qed_reader *reader, qed_segment *segment, GError **error);

// True when the next row has not arrived yet on a pipe or terminal: answer what is pending first.
bool qed_reader_would_wait(qed_reader *reader);

// The share of the input read so far, or a negative number when its size is unknown.
double qed_reader_progress(const qed_reader *reader);
