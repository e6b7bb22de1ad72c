// A labelled set in the WMT layout: PREFIX.src, .mt, .tags, .source_tags and .hter, line for line.
#pragma once

#include "host/formats/lines.h"
#include "host/formats/segment.h"

// One line of each file. What the set has no file for is NULL, or NAN for the HTER. The gaps are
// NULL too where PREFIX.tags has one tag a word instead of 2N+1.
typedef struct {
    size_t line;
    char *src, *mt; // blank-separated words
    char *pe, *ref; // only for a study: the post-edit, and a translation of its own as raw text
    float hter;
    GByteArray *tags[QED_TAG_KINDS]; // 1 for BAD
    qed_annotations *annotations;    // for whoever reads the set to fill in
} qed_example;

void qed_example_clear(qed_example *example);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_example, qed_example_clear)

typedef enum {
    QED_WMT_TRAINING,   // needs the text and some label; HTER lies within 0 to 1
    QED_WMT_STUDY,      // the same, with PREFIX.pe and .ref if they are there
    QED_WMT_EVALUATION, // needs only some label; HTER is any finite number
} qed_wmt_use;

typedef struct {
    qed_wmt_use use;
    const char *encoding; // NULL: UTF-8
    bool may_be_raw;      // with no labels at all; its text is then split into words
} qed_wmt_options;

typedef struct qed_wmt_set qed_wmt_set;

qed_wmt_set *qed_wmt_set_open(const char *prefix, qed_wmt_options options, GError **error);
void qed_wmt_set_free(qed_wmt_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_wmt_set, qed_wmt_set_free)

bool qed_wmt_set_is_raw(const qed_wmt_set *set);

// Checks the files against each other. On QED_READ_ROW the caller owns `example`.
qed_read qed_wmt_set_next(qed_wmt_set *set, qed_example *example, GError **error);

// Reads the next line of both sets, and checks that the predictions label the gold set's words.
qed_read qed_wmt_set_next_pair(qed_wmt_set *gold_set, qed_wmt_set *predicted_set, qed_example *gold,
                               qed_example *predicted, GError **error);
