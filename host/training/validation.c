#include "host/training/validation.h"

#include "host/labels/metrics.h"
#include "host/models/heads.h"

enum { ITEMS_AT_ONCE = 256 };

typedef struct {
    GArray *predicted[QED_OUTPUTS]; // of float
    GArray *gold[QED_OUTPUTS];      // of uint8_t for tags, of float for HTER
} answers;

static void answers_clear(answers *a)
{
    for (int output = 0; output < QED_OUTPUTS; output++) {
        g_array_unref(a->predicted[output]);
        g_array_unref(a->gold[output]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(answers, answers_clear)

static void note(void *context, const qed_item *item, float *tag_logits, float *hter)
{
    answers *a = context;
    for (unsigned r = 0; r < item->window->readouts->len; r++) {
        const qed_readout *readout = &g_array_index(item->window->readouts, qed_readout, r);
        if (isnan(item->targets[r]))
            continue;
        const float p_bad = qed_probability(qed_readout_logit(readout, tag_logits));
        const uint8_t bad = item->targets[r] > 0.5F;
        g_array_append_val(a->predicted[readout->kind], p_bad);
        g_array_append_val(a->gold[readout->kind], bad);
    }
    if (isnan(item->hter))
        return;
    const float clamped = CLAMP(*hter, 0, 1);
    g_array_append_val(a->predicted[QED_HTER], clamped);
    g_array_append_val(a->gold[QED_HTER], item->hter);
}

static bool all_finite(const answers *a)
{
    for (int output = 0; output < QED_OUTPUTS; output++)
        for (unsigned i = 0; i < a->predicted[output]->len; i++)
            if (!isfinite(g_array_index(a->predicted[output], float, i)))
                return false;
    return true;
}

// Chooses a kind's threshold, and returns what it gives.
static qed_confusion decide(const answers *a, int kind, qed_tag_metric *metric,
                            const qed_confusion *pool, qed_validation *result)
{
    const float *p_bad = &g_array_index(a->predicted[kind], float, 0);
    const uint8_t *gold = &g_array_index(a->gold[kind], uint8_t, 0);
    result->thresholds[kind] = qed_best_threshold(metric, p_bad, gold, a->gold[kind]->len, pool);
    qed_confusion confusion = {0};
    for (unsigned i = 0; i < a->gold[kind]->len; i++)
        confusion.count[gold[i]][p_bad[i] >= result->thresholds[kind]]++;
    result->metrics[kind] = (float)(metric ? metric : qed_mcc)(&confusion);
    return confusion;
}

// Few gaps are tagged, so the words' threshold is chosen as if none were.
static void decide_pooled(const answers *a, qed_validation *result)
{
    qed_confusion untagged = {0};
    for (unsigned i = 0; i < a->gold[QED_GAPS]->len; i++)
        untagged.count[g_array_index(a->gold[QED_GAPS], uint8_t, i)][0]++;
    const qed_confusion words = decide(a, QED_MT_WORDS, NULL, &untagged, result);
    const qed_confusion gaps = decide(a, QED_GAPS, NULL, &words, result);
    result->metrics[QED_MT_WORDS] = (float)qed_pooled_mcc(words, &gaps);
}

// By their own MCC alone, gaps would be marked so freely as to spoil the MT's tags as a whole.
static void decide_apart(const answers *a, qed_tag_metric *of_words, qed_validation *result)
{
    const qed_confusion words = decide(a, QED_MT_WORDS, of_words, NULL, result);
    decide(a, QED_GAPS, qed_mcc, &words, result);
}

static void measure(const answers *a, qed_word_metric metric, qed_validation *result)
{
    if (metric == QED_BY_POOLED_MCC)
        decide_pooled(a, result);
    else
        decide_apart(a, metric == QED_BY_F1_MULT ? qed_f1_mult : qed_mcc, result);
    decide(a, QED_SRC_WORDS, qed_mcc, NULL, result);
    result->metrics[QED_HTER] =
        (float)qed_measure_sentences(&g_array_index(a->gold[QED_HTER], float, 0),
                                     &g_array_index(a->predicted[QED_HTER], float, 0),
                                     a->gold[QED_HTER]->len)
            .pearson;
}

bool qed_validate(qed_network *network, const qed_network_setup *setup, qed_validation *result,
                  GError **error)
{
    g_auto(answers) a = {0};
    for (int output = 0; output < QED_OUTPUTS; output++) {
        a.predicted[output] = g_array_new(false, false, sizeof(float));
        a.gold[output] =
            g_array_new(false, false, output == QED_HTER ? sizeof(float) : sizeof(uint8_t));
    }
    const qed_corpus *dev = setup->dev;
    const size_t count = qed_corpus_count(dev);
    for (size_t next = 0; next < count;) {
        g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)qed_item_free);
        for (; next < count && items->len < ITEMS_AT_ONCE; next++) {
            qed_item *item = qed_corpus_get(dev, next, error);
            if (!item)
                return false;
            g_ptr_array_add(items, item);
        }
        if (!qed_network_predict(network, items, note, &a, error))
            return false;
        qed_report_progress(setup->encoding.observer, "evaluating", (double)next / (double)count,
                            (double)next, "pairs");
    }
    // No loss follows the last step, so only this would show that it ruined the weights.
    if (!all_finite(&a))
        return qed_fail(error, QED_ERROR_MODEL,
                        "the model's results on dev are not finite; any checkpoint is intact, and "
                        "a lower --rate may help");
    measure(&a, setup->recipe->metric, result);
    return true;
}
