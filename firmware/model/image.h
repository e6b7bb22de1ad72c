// The format of a chip image, which is little-endian. The header's sizes fix where all that follows
// it lies, so there are no offsets to distrust.
#pragma once

#include "firmware/model/inputs/features.h"
#include "firmware/model/kernels.h"
#include "firmware/model/model.h"

#define QED_IMAGE_MAGIC "qed chip"
enum { QED_IMAGE_VERSION = 1 };

// The largest network that the work area has room for.
enum {
    QED_CHIP_MAX_EMBEDDING = 32, // of a word, and of a class
    QED_CHIP_MAX_FILTERS = 32,
    QED_CHIP_MAX_UNITS = 64,
};

enum {
    QED_CHIP_WIDTHS = 4, // of the convolution: 1, 3, 5 and 7
    QED_CHIP_SLOTS = 6,  // a word with its neighbours, and the same of its source
    QED_CHIP_GRUS = 2,
    QED_CHIP_DIRECTIONS = 2,
    QED_CHIP_GATES = 3,
    // A row's final state has its features, the last layer's outputs, and a source word's
    // embedding.
    QED_STATE_HIDDEN = QED_FEATURES,
    QED_STATE_EMBEDDING = QED_STATE_HIDDEN + QED_CHIP_MAX_UNITS / 4,
    QED_CHIP_HEAD_UNITS = 128,
    QED_FEATURE_ZERO = 128, // is taken from a feature's byte to make it a code
};

enum { QED_CHIP_MT_TAG, QED_CHIP_GAP_TAG, QED_CHIP_SRC_TAG, QED_CHIP_TAGS };

// What the confidence is read from.
enum {
    QED_CUE_ONE,
    QED_CUE_HTER,
    QED_CUE_SHORTNESS,
    QED_CUE_LENGTH_RATIO,
    QED_CUE_IMBALANCE,
    QED_CUE_MEAN_P_BAD,
    QED_CUE_WORST_P_BAD,
    QED_CUE_SOURCE_P_BAD,
    QED_CUE_UNKNOWN_WORDS, // these three are shares of both sides' words
    QED_CUE_STOP_WORDS,
    QED_CUE_TWINS,
    QED_CUES
};

// Step i offloads i twentieths of the segments.
enum { QED_OFFLOAD_STEPS = 20 };

typedef struct {
    float threshold, pearson;
} qed_offload_step;

// An image describes some pages of characters, all below U+10000.
enum { QED_PAGE_CHARACTERS = 128, QED_PAGES = 0x10000 / QED_PAGE_CHARACTERS, QED_MOST_PAGES = 24 };

enum {
    QED_TRAIT_SHAPE = 7, // the bits of a qed_shape_kind
    QED_TRAIT_BLANK = 1 << 3,
    QED_TRAIT_INVISIBLE = 1 << 4,
    QED_TRAIT_EXTENDS = 1 << 5, // the glyph before it
    QED_TRAIT_CASED = 1 << 6,
    QED_TRAIT_LOWER = 1 << 7,
};

typedef struct {
    uint16_t folded;
    uint8_t glyph; // a qed_glyph_kind, or 0 for a character that only the host can deal with
    uint8_t traits;
} qed_character;

enum { QED_TEST_TEXT_BYTES = 128 };

typedef struct qed_image {
    char magic[sizeof QED_IMAGE_MAGIC - 1];
    uint32_t version;
    uint32_t checksum; // of all that follows it
    uint32_t size;
    char name[QED_CHIP_NAME_BYTES], langs[QED_CHIP_NAME_BYTES];

    uint32_t embedding, pos_embedding, filters, units;
    uint32_t word_rows, affix_rows, classes;
    uint32_t word_slots, dictionary_slots, ngram_slots;
    uint32_t page_count;
    uint8_t pages[QED_PAGES]; // each one's place in the image, from 1, or 0

    float thresholds[QED_CHIP_TAGS];
    float doubt[QED_CUES]; // their weights in the log odds against the confidence
    qed_offload_step offloading[QED_OFFLOAD_STEPS + 1];

    char test_texts[QED_SIDES][QED_TEST_TEXT_BYTES];
    uint32_t test_digest;
} qed_image;

// A value is its code, times its row's step, times the unit.
typedef struct {
    const int8_t *codes;
    const uint16_t *steps;
    const float *unit;
    int rows, width;
} qed_chip_embeddings;

// Two feed-forward layers, a bidirectional GRU and a layer norm.
typedef struct {
    int units;
    qed_chip_layer feeds[2], gates[QED_CHIP_DIRECTIONS], recurrent[QED_CHIP_DIRECTIONS];
    const float *gains, *biases;
} qed_chip_stage;

typedef struct {
    const qed_image *header;
    const qed_character *characters;
    qed_entries entries;
    qed_dictionary dictionary;
    qed_key_table ngrams;

    qed_chip_embeddings words, pos;
    qed_chip_layer convolutions[QED_CHIP_WIDTHS];
    qed_chip_layer features; // their part of the first feed-forward layer
    qed_chip_stage stages[QED_CHIP_GRUS];
    qed_chip_layer tops[2];

    int state_width;
    const float *tags[QED_CHIP_TAGS]; // each has its weights and then its bias
    qed_chip_layer pooled;
    const float *hter; // likewise
} qed_image_parts;

bool qed_image_has_valid_sizes(const qed_image *image);
// Reads only the header, whose sizes must be valid. Returns the size that the image needs.
size_t qed_image_lay_out(const qed_image *image, qed_image_parts *parts);
uint32_t qed_image_checksum(const qed_image *image);
