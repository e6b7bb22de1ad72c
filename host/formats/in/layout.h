// Works out from its first lines how a table is laid out, and checks rows against that.
#pragma once

#include "host/formats/in/cells.h"
#include "host/formats/in/columns.h"
#include "host/formats/in/source.h"

typedef struct {
    qed_dialect dialect;
    qed_columns columns;
    unsigned header_lines; // titles included; 0 without a header
    unsigned named_cells, header_cells;
} qed_layout;

bool qed_is_header(const char *line);

// `lines` holds qed_line: all up to a header, or else the first few. There is at least one.
bool qed_find_layout(const qed_source *source, const GPtrArray *lines, qed_layout *layout,
                     GError **error);

// NULL if the row fits the layout; else a new text that says what is wrong.
char *qed_layout_fault(const qed_layout *layout, char *const *cells);
