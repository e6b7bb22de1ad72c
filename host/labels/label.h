// From files of sources, machine translations and post-edits to a labelled WMT set.
#pragma once

#include "host/base/observer.h"
#include "host/labels/set_writer.h"

// Any one path may be "-". Zero is the default of everything after `prefix`.
typedef struct {
    const char *src_path, *mt_path, *pe_path;
    const char *prefix;
    const char *links_path; // source to post-edit; without it an aligner is trained on the input
    const char *encoding;
    bool pretokenized;
    bool no_source_tags;
    unsigned threads; // 0: one a core
    const qed_observer *observer;
} qed_label_job;

// Streams, and gives the same bytes for any number of threads. The set appears whole or not at
// all, and never replaces an input.
bool qed_label(const qed_label_job *job, GError **error);

// A step between reading and labelling, for those who make up the MT.
typedef struct {
    // Gets a block of qed_triplet with their words and links. It may remove some, and must leave
    // the rest with an `mt`.
    bool (*revise)(void *context, GPtrArray *block, GError **error);
    void *context;
    bool needs_links; // even if no source tags are written
} qed_reviser;

// The two halves of qed_label(), so that a wrong prefix is refused before other long work.
qed_set_writer *qed_label_open_output(const qed_label_job *job, GError **error);
// `reviser` may be NULL; with one, so may the job's `mt_path`.
bool qed_label_into(qed_set_writer *output, const qed_label_job *job, const qed_reviser *reviser,
                    GError **error);
