// What other tools say of a pair's words: alignments, parts of speech and Marmot's features, in the
// files of the WMT tasks. Only CEQE reads them, and it makes its own where they are missing.
#pragma once

#include "firmware/model/inputs/features.h"
#include "host/align/links.h"
#include "host/text/sentence.h"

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
qed_annotation_reader *qed_annotation_reader_of_set(const char *prefix, const char *encoding,
                                                    GError **error);
void qed_annotation_reader_free(qed_annotation_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_annotation_reader, qed_annotation_reader_free)

// Reads what belongs to the next pair, whose words are separated by blanks, and checks it against
// them. With no file, `*annotations` is NULL.
bool qed_annotation_reader_next(qed_annotation_reader *reader, const char *src, const char *mt,
                                qed_annotations **annotations, GError **error);
// Fails if a file goes on after the last pair.
bool qed_annotation_reader_finish(qed_annotation_reader *reader, GError **error);
