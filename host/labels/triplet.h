// A source, its machine translation and the post-edit of that, on their way to being labelled.
#pragma once

#include "host/labels/post_edit.h"

typedef enum {
    QED_TRIPLET_SRC,
    QED_TRIPLET_MT,
    QED_TRIPLET_PE,
    QED_TRIPLET_LINKS,
    QED_TRIPLET_PARTS,
} qed_triplet_part;

// It owns all that it points to.
typedef struct {
    size_t line;
    char *text[QED_TRIPLET_PARTS]; // as it was read; NULL for a part that has no file
    qed_sentence *src, *mt, *pe;
    GArray *links; // of qed_link, from source to post-edit words
    qed_edit_labels labels;
    bool *src_bad;
} qed_triplet;

void qed_triplet_free(qed_triplet *triplet);

// Makes the words, and the links if there is text for them, which alone can fail.
bool qed_triplet_parse(qed_triplet *triplet, qed_splitter *splitter, GError **error);

// Makes `labels` and, if there are links, `src_bad`.
void qed_triplet_label(qed_triplet *triplet);
