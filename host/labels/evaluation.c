#include "host/labels/evaluation.h"

#include <math.h>

struct qed_evaluation {
    GArray *gold_hter, *predicted_hter; // of float
    qed_confusion tags[QED_TAG_KINDS], target;
};

qed_evaluation *qed_evaluation_new(void)
{
    qed_evaluation *evaluation = g_new0(qed_evaluation, 1);
    evaluation->gold_hter = g_array_new(false, false, sizeof(float));
    evaluation->predicted_hter = g_array_new(false, false, sizeof(float));
    return evaluation;
}

void qed_evaluation_free(qed_evaluation *evaluation)
{
    if (!evaluation)
        return;
    g_array_unref(evaluation->gold_hter);
    g_array_unref(evaluation->predicted_hter);
    g_free(evaluation);
}

static void count_tags(qed_confusion *confusion, const GByteArray *gold,
                       const GByteArray *predicted)
{
    if (!gold || !predicted)
        return;
    g_assert(gold->len == predicted->len);
    for (guint i = 0; i < gold->len; i++)
        confusion->count[gold->data[i] != 0][predicted->data[i] != 0]++;
}

void qed_evaluation_add(qed_evaluation *evaluation, const qed_example *gold,
                        const qed_example *predicted)
{
    if (!isnan(gold->hter) && !isnan(predicted->hter)) {
        g_array_append_val(evaluation->gold_hter, gold->hter);
        g_array_append_val(evaluation->predicted_hter, predicted->hter);
    }
    const bool has_gaps = gold->tags[QED_GAPS] && predicted->tags[QED_GAPS];
    for (int kind = 0; kind < QED_TAG_KINDS; kind++) {
        count_tags(&evaluation->tags[kind], gold->tags[kind], predicted->tags[kind]);
        if (has_gaps && kind != QED_SRC_WORDS)
            count_tags(&evaluation->target, gold->tags[kind], predicted->tags[kind]);
    }
}

static qed_tag_metrics measure_tags(const qed_confusion *confusion)
{
    const uint64_t *ok = confusion->count[0];
    const uint64_t *bad = confusion->count[1];
    return (qed_tag_metrics){ok[0] + ok[1] + bad[0] + bad[1], qed_mcc(confusion),
                             qed_f1_mult(confusion)};
}

qed_scores qed_evaluation_scores(const qed_evaluation *evaluation)
{
    qed_scores scores = {.hter_count = evaluation->gold_hter->len,
                         .target = measure_tags(&evaluation->target)};
    scores.hter =
        qed_measure_sentences((const float *)evaluation->gold_hter->data,
                              (const float *)evaluation->predicted_hter->data, scores.hter_count);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        scores.tags[kind] = measure_tags(&evaluation->tags[kind]);
    return scores;
}
