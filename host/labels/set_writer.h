// Writes labelled triplets as a WMT set: PREFIX.src, .mt, .pe, .tags, .hter and .source_tags.
#pragma once

#include "host/labels/triplet.h"

typedef struct qed_set_writer qed_set_writer;

qed_set_writer *qed_set_writer_open(const char *prefix, bool source_tags, GError **error);
// Leaves an earlier set as it was, unless the writer was finished.
void qed_set_writer_free(qed_set_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_set_writer, qed_set_writer_free)

// Fails if the set would replace or remove the file `input`, which may be NULL.
bool qed_set_writer_spares(const qed_set_writer *writer, const char *input, GError **error);

bool qed_set_writer_add(qed_set_writer *writer, const qed_triplet *triplet, GError **error);

// Publishes the files. An earlier set's source tags are removed if this one has none.
bool qed_set_writer_finish(qed_set_writer *writer, GError **error);
