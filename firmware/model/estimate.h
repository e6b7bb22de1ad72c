// From a pair's words to its result, and what the work area holds on the way.
#pragma once

#include "firmware/model/network.h"
#include "firmware/model/text.h"

typedef struct {
    qed_form forms[QED_SIDES][QED_CHIP_MAX_WORDS];
    uint64_t stems[QED_SIDES][QED_CHIP_MAX_WORDS + 1];
    qed_choice choices[QED_SIDES][QED_CHIP_MAX_WORDS];
    union {
        uint16_t codes[QED_CELLS(QED_CHIP_MAX_WORDS, QED_CHIP_MAX_WORDS)];
        bool linked[QED_CELLS(QED_CHIP_MAX_WORDS, QED_CHIP_MAX_WORDS)];
        qed_word_notes notes[QED_SIDES][QED_CHIP_MAX_WORDS + QED_OVERHANG];
    };
} qed_analysis_room;

typedef struct {
    qed_image_parts parts;
    int counts[QED_SIDES];
    qed_chip_text words[QED_SIDES][QED_CHIP_MAX_WORDS];
    float cues[QED_CUES]; // of the last estimate
    qed_chip_inputs inputs;
    union {
        qed_glyph glyphs[QED_CHIP_MAX_TEXT_BYTES + 1];
        qed_analysis_room analysis;
        qed_network_room network;
    };
} qed_chip_room;

_Static_assert(sizeof(qed_chip_room) <= sizeof(qed_chip_work), "the work area is large enough");

// Lays the image out in the work area. The caller then sets the counts and the words.
qed_chip_room *qed_chip_enter(const qed_chip_model *model, qed_chip_work *work);

// Neither side is empty. Sets the result's HTER, verdicts and confidence, and may add to its flags.
void qed_chip_estimate(qed_chip_room *room, qed_chip_result *result);
