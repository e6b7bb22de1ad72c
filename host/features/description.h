// A pair as CEQE reads it: for each word its embeddings' rows and its features, and the links.
#pragma once

#include "host/features/phrases.h"

// The 31 features of Marmot come first, and qed's own follow. A byte of QED_FEATURE_ONE means 1.
enum { QED_BASELINE_FEATURES = 31, QED_FEATURES = 64, QED_FEATURE_ONE = 250 };

typedef struct {
    uint16_t row, class;
    uint32_t affixes[QED_AFFIXES]; // hashes
    uint8_t features[QED_FEATURES];
} qed_word_input;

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
