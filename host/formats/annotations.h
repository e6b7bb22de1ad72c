// What other tools say of a pair's words: alignments, parts of speech and Marmot's features, in the
// files of the WMT tasks. Only CEQE reads them, and it makes its own where they are missing.
#pragma once

#include "host/align/links.h"
#include "host/text/sentence.h"

enum { QED_LONGEST_NGRAM = 5 };

// The baseline features of an MT word, in the order of the columns of Marmot's files.
typedef struct {
    float is_stop_word, is_punctuation, is_name, is_number;
    float longest_before, longest_after; // known n-gram that ends at the word, or starts at it
    float back_off[3];                   // of the trigrams that end at, surround and start at it
    float source_before, source_after;   // the longest n-grams again, for its source word
} qed_baseline;

// Any part may be NULL.
typedef struct {
    GArray *links; // of qed_link
    qed_sentence *pos[QED_SIDES];
    GArray *baselines; // of qed_baseline
} qed_annotations;

void qed_annotations_free(qed_annotations *annotations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_annotations, qed_annotations_free)

typedef enum {
    QED_SRC_POS_FILE = QED_SOURCE_SIDE,
    QED_MT_POS_FILE = QED_TARGET_SIDE,
    QED_LINKS_FILE,
    QED_FEATURES_FILE,
    QED_ANNOTATION_FILES
} qed_annotation_file;

typedef struct qed_annotation_reader qed_annotation_reader;

// Any of `paths` may be NULL.
qed_annotation_reader *qed_annotation_reader_open(char *const paths[QED_ANNOTATION_FILES],
                                                  const char *encoding, GError **error);
// Opens those files that a set has.
qed_annotation_reader *qed_annotation_reader_of_set(const char *prefix, GError **error);
void qed_annotation_reader_free(qed_annotation_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_annotation_reader, qed_annotation_reader_free)

// Reads what belongs to the next pair, whose words are separated by blanks, and checks it against
// them. With no file, `*annotations` is NULL.
bool qed_annotation_reader_next(qed_annotation_reader *reader, const char *src, const char *mt,
                                qed_annotations **annotations, GError **error);
// Fails if a file goes on after the last pair.
bool qed_annotation_reader_finish(qed_annotation_reader *reader, GError **error);
