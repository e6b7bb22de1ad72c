// The WMT metrics. A metric that the data leaves undefined is NAN.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double pearson, spearman, mae, rmse;
} qed_sentence_metrics;

qed_sentence_metrics qed_measure_sentences(const float *gold, const float *predicted, size_t count);

// One matrix over a whole set, with BAD as the positive class.
typedef struct {
    uint64_t count[2][2]; // [gold][predicted]
} qed_confusion;

double qed_mcc(const qed_confusion *confusion);
double qed_pooled_mcc(qed_confusion sum, const qed_confusion *more);
double qed_f1_mult(const qed_confusion *confusion);

typedef double qed_tag_metric(const qed_confusion *confusion);

// The threshold t for which "BAD if p_bad >= t" has the best metric; 0.5 if none is above zero.
// With a `pool` of other tags, the MCC of all together is added to the metric of these alone, which
// may then be NULL.
float qed_best_threshold(qed_tag_metric *metric, const float *p_bad, const uint8_t *gold,
                         size_t count, const qed_confusion *pool);
