// Who does the work of `qed score`: one device, several in this process, a daemon or a chip.
#pragma once

#include "host/cli/compute.h"
#include "host/cli/service.h"
#include "host/formats/reader.h"
#include "host/serial/chip_scorer.h"

typedef struct {
    char **models; // may be NULL
    qed_compute_options compute;
    char *partition;
    char *server;
    qed_key_options keys;
    double wait;
    const qed_input *input;
    bool one_version;      // as in qed_remote_options
    qed_chip_client *chip; // if set, only `offload` and `input` count beside it
    const Qed__Offload *offload;
} qed_scoring_options;

void qed_scoring_options_clear(qed_scoring_options *options);

typedef struct qed_scoring qed_scoring;

// Sets the `compute` of `job` itself. The calls below are those of scoring/scorer.h.
qed_scoring *qed_scoring_start(qed_scoring_options *options, qed_scorer_options job,
                               GError **error);
void qed_scoring_free(qed_scoring *scoring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_scoring, qed_scoring_free)

const char *qed_scoring_name(const qed_scoring *scoring);
// These two are the same for the same models, whoever does the work. They are not for a chip.
char *qed_scoring_fingerprint(const qed_scoring *scoring);
char *qed_scoring_precision(const qed_scoring *scoring);
bool qed_scoring_add(qed_scoring *scoring, qed_segment *segment, GError **error);
bool qed_scoring_flush(qed_scoring *scoring, GError **error);
