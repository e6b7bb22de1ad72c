// CEQE's windows: a row for each MT word, one for the MT's end, and one for each source word.
#pragma once

#include "host/models/windows.h"

enum { QED_CEQE_MAX_ROWS = 1024 };

qed_windowing qed_ceqe_windowing(const qed_tables *tables, const qed_study *study);
GPtrArray *qed_ceqe_windows(const qed_windowing *windowing, qed_pair pair);

// For a windowing without tables: windows that a chip has room for, whose `details` hold each row's
// word and a NUL. The MT's end has an empty one.
GPtrArray *qed_chip_windows(const qed_windowing *windowing, qed_pair pair);

// What the `details` of qed_ceqe_windows() hold.
typedef struct {
    const qed_word_input *words; // for each row
    int rows, mt_rows;
    const qed_link *links; // between rows, ordered by source
    int link_count;
} qed_ceqe_input;

qed_ceqe_input qed_ceqe_input_of(const qed_window *window);
