// CEQE's forward pass for one pair, in int8. Each row of activations has a float scale of its own.
#pragma once

#include "firmware/model/image.h"

enum {
    QED_CHIP_MT_ROWS = QED_CHIP_MAX_WORDS + 1,
    QED_CHIP_ROWS = QED_CHIP_MT_ROWS + QED_CHIP_MAX_WORDS,
    QED_CHIP_MAX_LINKS = QED_SIDES * QED_CHIP_MAX_WORDS,
    QED_CHIP_REACH = QED_CHIP_WIDTHS - 1,
    QED_CHIP_WIDEST = QED_CHIP_SLOTS * QED_CHIP_MAX_EMBEDDING, // of all layers' outputs, too
};

typedef struct {
    qed_word_input rows[QED_CHIP_ROWS]; // the MT's words, its end, and the source's words
    int mt_rows, row_count;
    qed_link links[QED_CHIP_MAX_LINKS]; // between words
    int link_count;
} qed_chip_inputs;

typedef struct {
    // The rows that each row is linked to.
    uint16_t starts[QED_CHIP_ROWS + 1];
    uint8_t partners[QED_SIDES * QED_CHIP_MAX_LINKS];

    float embedded_scale, fed_scales[QED_CHIP_MT_ROWS];
    int8_t embedded[QED_CHIP_ROWS][QED_CHIP_MAX_EMBEDDING];
    union {
        int8_t fed[QED_CHIP_MT_ROWS][2 * QED_CHIP_MAX_UNITS];   // a GRU's input
        float hidden[QED_CHIP_MT_ROWS][QED_CHIP_MAX_UNITS / 4]; // the last layer's output
    };
    union {
        int8_t contexts[(QED_CHIP_MT_ROWS + 2 * QED_CHIP_REACH) * QED_CHIP_WIDEST];
        int16_t states[QED_CHIP_MT_ROWS][QED_CHIP_DIRECTIONS * QED_CHIP_MAX_UNITS];
    };

    // For the row in hand.
    float values[QED_CHIP_WIDEST], terms[QED_CHIP_WIDEST];
    int8_t codes[QED_CHIP_WIDEST];
} qed_network_room;

// Sets the result's HTER and verdicts.
void qed_chip_run_network(const qed_image_parts *parts, const qed_chip_inputs *inputs,
                          qed_network_room *room, qed_chip_result *result);
