// What scoring/scorer.h does, done by a chip and its host. Each result is delivered at once, with a
// flag for who made it.
#pragma once

#include "host/formats/segment.h"
#include "host/serial/chip_client.h"

// All that these point to must outlive the scorer.
typedef struct {
    qed_chip_client *client;
    const Qed__Offload *offload; // may be NULL
    const char *pair;            // so may this
    bool pretokenized;
    bool
        flag_failures; // a segment that is refused is delivered with a problem, and the job goes on
    bool (*deliver)(void *context, const qed_result *result, GError **error);
    void *context;
    const qed_observer *observer;
} qed_chip_scorer_options;

typedef struct qed_chip_scorer qed_chip_scorer;

qed_chip_scorer *qed_chip_scorer_new(const qed_chip_scorer_options *options);
void qed_chip_scorer_free(qed_chip_scorer *scorer);

// Of the model that made the result being delivered.
const char *qed_chip_scorer_name(const qed_chip_scorer *scorer);
bool qed_chip_scorer_add(qed_chip_scorer *scorer, qed_segment *segment, GError **error);
