// The training text of a study, by source sentence.
#pragma once

#include "host/formats/annotations.h"

typedef struct {
    qed_sentence *words;
    bool is_mt;         // or else a good translation
    qed_sentence *tags; // its parts of speech, or NULL
} qed_text;

// A source and its different translations. Rows that share a source share most of their words, so
// they count as one witness, and are held out together.
typedef struct {
    qed_text source;
    GArray *translations; // of qed_text
} qed_text_group;
