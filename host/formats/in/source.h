// What the reader and each input format know of each other.
#pragma once

#include "host/formats/reader.h"

typedef enum {
    QED_STEP_FAILED = QED_READ_FAILED,
    QED_STEP_END = QED_READ_END,
    QED_STEP_ROW = QED_READ_ROW,
    QED_STEP_AGAIN, // input was used up that makes no row yet
    QED_STEP_WAIT,  // nothing can be done without waiting, which the caller ruled out
} qed_step;

typedef struct qed_input_format qed_input_format;

typedef struct {
    const qed_input_format *format;
    void *state;      // the format's own
    qed_lines *lines; // of the input, or of its source side
    bool may_wait;
} qed_source;

struct qed_input_format {
    const char *const *extensions;
    // A row may lack its id and, if it has a `problem`, its text: the reader fills them in.
    qed_step (*step)(qed_source *source, qed_segment *row, GError **error);
    void (*free_state)(void *state);
};

extern const qed_input_format qed_tsv_input, qed_csv_input, qed_jsonl_input;

// Makes `source`, whose lines are the source side, read two parallel files.
bool qed_parallel_start(qed_source *source, const qed_input *input, GError **error);

// Whether a file that starts with this line is meant as JSON.
bool qed_looks_like_json(const char *line);

qed_step qed_source_next_line(qed_source *source, qed_line *line, GError **error);

// Whether a sound line holds spaces at most. A tab is more: it separates two empty cells.
bool qed_line_is_blank(const qed_line *line);

// Returns a new "FILE:LINE: cause".
char *qed_source_problem(const qed_source *source, const qed_line *line, const char *cause);

// For a row whose bytes could not be read: it keeps its id, and loses its garbled text.
void qed_spoil_row(qed_segment *row, const char *problem);
