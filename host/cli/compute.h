// The options that say where and how a command computes.
#pragma once

#include "host/cli/cli.h"
#include "host/scoring/scorer.h"

typedef struct {
    char *precision, *gemm;
    char **devices;
    GOptionEntry entries[4];
    qed_compute compute;
} qed_compute_options;

// Returns the entries that fill `options` in.
const GOptionEntry *qed_compute_entries(qed_compute_options *options);
// Checks the values, and fills in all of `compute` but its device.
bool qed_compute_check(qed_compute_options *options, GError **error);
// Also opens the device.
bool qed_compute_open(qed_compute_options *options, GError **error);

void qed_compute_options_clear(qed_compute_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_compute_options, qed_compute_options_clear)
