// What a post-edit says about its machine translation, by the rules of the WMT shared tasks.
#pragma once

#include "host/text/sentence.h"

typedef struct {
    double hter;
    bool *target_bad; // 2N+1 for N MT words: gap, word, gap, ..., gap
    bool *pe_changed; // for each post-edit word, whether the MT lacks it or has another there
    bool approximate; // the pair was too long or too repetitive for the full search
} qed_edit_labels;

// Time and memory grow no faster than the number of words.
qed_edit_labels qed_label_edits(const qed_sentence *mt, const qed_sentence *pe);

void qed_edit_labels_clear(qed_edit_labels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_edit_labels, qed_edit_labels_clear)
