// What every reader yields and every writer takes.
#pragma once

#include "host/formats/annotations.h"

// A source and its machine translation, in valid UTF-8. It owns its strings.
typedef struct {
    char *id; // the input's own, or else the row's number from 1
    char *src, *mt;
    char *problem; // why the row cannot be scored, with file and line; NULL for a sound row
    qed_annotations *annotations; // mostly NULL
} qed_segment;

typedef enum {
    QED_FLAG_EMPTY_SRC = 1 << 0,
    QED_FLAG_EMPTY_MT = 1 << 1,
    QED_FLAG_COPIED = 1 << 2,
    QED_FLAG_LONG = 1 << 3,
    QED_FLAG_UNTRAINED_PAIR = 1 << 4,
    QED_FLAG_BAD_INPUT = 1 << 5, // the segment has a `problem`: no words, no gaps and no score
    // Who answered, of a chip and its host.
    QED_FLAG_BY_CHIP = 1 << 6,
    QED_FLAG_BY_HOST = 1 << 7,
    QED_FLAG_HOST_AWAY = 1 << 8,
} qed_flag;

typedef enum { QED_MT_WORDS, QED_GAPS, QED_SRC_WORDS, QED_TAG_KINDS } qed_tag_kind;

typedef struct {
    float p_bad;
    bool bad;
} qed_verdict;

typedef struct {
    qed_segment segment;
    unsigned flags; // of qed_flag
    float hter;
    GArray *src_words, *mt_words;    // of qed_word
    GArray *verdicts[QED_TAG_KINDS]; // of qed_verdict; there is one more gap than MT words
} qed_result;

void qed_segment_clear(qed_segment *segment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_segment, qed_segment_clear)

void qed_result_clear(qed_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_result, qed_result_clear)
