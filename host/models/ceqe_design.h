// The sizes and parts of a CEQE network (Hu et al., 2018). A size of 0 leaves that part out.
#pragma once

#include "host/base/error.h"

typedef struct {
    int embedding;     // of a word
    int affix_rows;    // that beginnings and endings of words share, by their hashes
    int pos_embedding; // of a part of speech, or of a learned class
    int filters;       // of each of the convolution's widths
    int units;         // of the first GRU; the other layers follow from it
    int baseline_features, own_features; // 0 or 1
} qed_ceqe_design;

enum { QED_CEQE_SETTINGS = sizeof(qed_ceqe_design) / sizeof(int) };

// A field, under its name in a manifest.
typedef struct {
    const char *name;
    size_t offset;
    int least, most, step;
} qed_ceqe_setting;

extern const qed_ceqe_setting qed_ceqe_settings[QED_CEQE_SETTINGS];

bool qed_ceqe_design_check(const qed_ceqe_design *design, int code, GError **error);
