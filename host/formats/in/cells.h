// Splits one row of a table into cells.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char separator;
    bool quoted; // as in CSV; otherwise quotation marks are text
} qed_dialect;

// Returns NULL if the quoting is wrong, or if a quoted cell is still open at the end of `text`.
// `open`, unless NULL, tells which.
GStrv qed_split_cells(qed_dialect dialect, const char *text, bool *open);

// The number of cells up to the last one that is not empty.
unsigned qed_count_used_cells(char *const *cells);
