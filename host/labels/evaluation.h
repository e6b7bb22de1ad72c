// Gathers gold and predicted labels, example by example, into every WMT metric.
#pragma once

#include "host/formats/wmt_set.h"
#include "host/labels/metrics.h"

typedef struct {
    uint64_t count; // of tags compared
    double mcc, f1_mult;
} qed_tag_metrics;

// What was not compared, or what the data leaves undefined, is NAN.
typedef struct {
    size_t hter_count;
    qed_sentence_metrics hter;
    qed_tag_metrics tags[QED_TAG_KINDS];
    qed_tag_metrics target; // words and gaps pooled, over the examples that have both
} qed_scores;

typedef struct qed_evaluation qed_evaluation;

qed_evaluation *qed_evaluation_new(void);
void qed_evaluation_free(qed_evaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_evaluation, qed_evaluation_free)

// Compares the labels that both examples have. Their tags of one kind must be equal in number.
void qed_evaluation_add(qed_evaluation *evaluation, const qed_example *gold,
                        const qed_example *predicted);

qed_scores qed_evaluation_scores(const qed_evaluation *evaluation);
