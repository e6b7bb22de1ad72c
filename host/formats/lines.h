// The one place where bytes become text: a file or pipe as numbered lines of valid UTF-8.
#pragma once

#include "host/base/error.h"

// In a line with a `problem`, U+FFFD stands for each invalid byte; one that is too long is empty.
typedef struct {
    const char *text; // without byte-order mark or line end; valid until the next line is read
    size_t length;
    size_t number;       // from 1
    const char *problem; // NULL, or what is wrong with this line, as "FILE:LINE: cause"
} qed_line;

typedef enum { QED_READ_FAILED, QED_READ_END, QED_READ_ROW } qed_read;

typedef struct qed_lines qed_lines;

// "-" is standard input. A NULL `encoding` means UTF-8; a byte-order mark overrides it.
qed_lines *qed_lines_open(const char *path, const char *encoding, GError **error);
void qed_lines_free(qed_lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_lines, qed_lines_free)

// A line with a `problem` is still a row, and reading can go on after it.
qed_read qed_lines_next(qed_lines *lines, qed_line *line, GError **error);

// Makes the next call of qed_lines_next() give `line`, the one just read, again.
void qed_lines_put_back(qed_lines *lines, const qed_line *line);

// True when no whole line, nor the end, has arrived yet on a pipe or terminal.
bool qed_lines_would_wait(qed_lines *lines);

// The input's name for messages, in valid UTF-8.
const char *qed_lines_name(const qed_lines *lines);

// The share of the input read so far, or a negative number when its size is unknown.
double qed_lines_progress(const qed_lines *lines);

// Only a regular file can be read again.
bool qed_lines_can_rewind(const qed_lines *lines);
bool qed_lines_rewind(qed_lines *lines, GError **error);
