// A pair as CEQE reads it: for each word its embeddings' rows and its features, and the links.
#pragma once

#include "host/features/phrases.h"

typedef struct {
    // The MT has one more than its words: its end, which answers for the last gap.
    qed_word_input *words[QED_SIDES];
    GArray *links; // of qed_link
} qed_description;

// Neither side is empty. `given` may be NULL.
qed_description qed_describe(const qed_tables *tables, qed_memory memory, const qed_sentence *src,
                             const qed_sentence *mt, const qed_annotations *given);
void qed_description_clear(qed_description *description);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_description, qed_description_clear)
