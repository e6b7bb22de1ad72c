// Tells from the names in a header, or the keys of a JSON object, where each field of a segment is.
#pragma once

#include <stdbool.h>

typedef enum { QED_SRC_COLUMN, QED_MT_COLUMN, QED_ID_COLUMN, QED_COLUMN_ROLES } qed_column_role;

enum { QED_NO_COLUMN = -1 };

typedef struct {
    int index[QED_COLUMN_ROLES];
    int rival[QED_COLUMN_ROLES]; // another column with as good a claim to the role
} qed_columns;

// `names` ends with NULL.
qed_columns qed_find_columns(char *const *names);

// Whether both the source and the translation were found.
bool qed_columns_hold_pair(const qed_columns *columns);

// NULL if the columns can be used; else a new text that says why not.
char *qed_columns_fault(const qed_columns *columns, char *const *names);

// Whether some name is a known column, or the first two are languages, as in "en" and "de".
bool qed_resembles_header(char *const *names);
