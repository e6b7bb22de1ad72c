// The options that `qed label` and `qed synth` share.
#pragma once

#include "host/cli/cli.h"
#include "host/labels/label.h"

typedef struct {
    char *src, *mt, *pe, *links, *prefix, *encoding;
    gboolean pretokenized, no_source_tags;
    int threads;
} qed_label_options;

void qed_label_options_clear(qed_label_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_label_options, qed_label_options_clear)

// Parses the shared options and the command's `own`. The job points into `options`.
bool qed_parse_label_options(const qed_usage *usage, const GOptionEntry *own, int argc, char **argv,
                             qed_label_options *options, qed_label_job *job, GError **error);
