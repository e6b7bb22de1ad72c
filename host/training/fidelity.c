#include "host/training/fidelity.h"

#include "host/labels/evaluation.h"
#include "host/training/sets.h"

#include <math.h>

typedef struct {
    GArray *predictions; // of qed_example
    const qed_observer *observer;
    const char *task;
    double total;
} collector;

static bool collect(void *context, const qed_result *result, G_GNUC_UNUSED GError **error)
{
    const collector *c = context;
    qed_example predicted = {.hter = result->hter};
    for (int kind = 0; kind < QED_TAG_KINDS; kind++) {
        const GArray *verdicts = result->verdicts[kind];
        predicted.tags[kind] = g_byte_array_set_size(g_byte_array_new(), verdicts->len);
        for (unsigned i = 0; i < verdicts->len; i++)
            predicted.tags[kind]->data[i] = g_array_index(verdicts, qed_verdict, i).bad;
    }
    g_array_append_val(c->predictions, predicted);
    qed_report_progress(c->observer, c->task, c->predictions->len / c->total, c->predictions->len,
                        "pairs");
    return true;
}

static GArray *predict(qed_model *model, qed_compute compute, const GArray *examples,
                       const qed_observer *observer, GError **error)
{
    g_autoptr(GArray) predictions = qed_examples_new();
    g_autofree char *task = g_strconcat("checking ", qed_precision_names[compute.precision], NULL);
    collector c = {predictions, observer, task, examples->len};
    const qed_scorer_options options = {
        .compute = compute, .pretokenized = true, .deliver = collect, .context = &c};
    g_autoptr(qed_scorer) scorer = qed_scorer_new(&model, 1, &options, error);
    for (unsigned i = 0; scorer && i < examples->len; i++) {
        qed_segment segment = qed_segment_of(&g_array_index(examples, qed_example, i));
        if (!qed_scorer_add(scorer, &segment, error))
            return NULL;
    }
    return scorer && qed_scorer_flush(scorer, error) ? g_steal_pointer(&predictions) : NULL;
}

static qed_scores evaluate(const GArray *gold, const GArray *predictions)
{
    g_autoptr(qed_evaluation) evaluation = qed_evaluation_new();
    for (unsigned i = 0; i < gold->len; i++)
        qed_evaluation_add(evaluation, &g_array_index(gold, qed_example, i),
                           &g_array_index(predictions, qed_example, i));
    return qed_evaluation_scores(evaluation);
}

// fmax passes over the metrics that are undefined.
static double largest_drop(const qed_scores *exact, const qed_scores *fast)
{
    double drop = fmax(0, fmax(exact->hter.pearson - fast->hter.pearson,
                               exact->hter.spearman - fast->hter.spearman));
    drop = fmax(drop, fmax(fast->hter.mae - exact->hter.mae, fast->hter.rmse - exact->hter.rmse));
    for (int kind = 0; kind <= QED_TAG_KINDS; kind++) {
        const qed_tag_metrics *a = kind < QED_TAG_KINDS ? &exact->tags[kind] : &exact->target;
        const qed_tag_metrics *b = kind < QED_TAG_KINDS ? &fast->tags[kind] : &fast->target;
        drop = fmax(drop, fmax(a->mcc - b->mcc, a->f1_mult - b->f1_mult));
    }
    return drop;
}

static qed_fidelity compare(const GArray *gold, const GArray *exact, const GArray *fast)
{
    double difference = 0, tags = 0, agreeing = 0;
    for (unsigned i = 0; i < gold->len; i++) {
        const qed_example *a = &g_array_index(exact, qed_example, i),
                          *b = &g_array_index(fast, qed_example, i);
        difference += fabsf(a->hter - b->hter);
        for (int kind = 0; kind < QED_TAG_KINDS; kind++) {
            tags += a->tags[kind]->len;
            for (unsigned t = 0; t < a->tags[kind]->len; t++)
                agreeing += a->tags[kind]->data[t] == b->tags[kind]->data[t];
        }
    }
    const qed_scores exact_scores = evaluate(gold, exact), fast_scores = evaluate(gold, fast);
    return (qed_fidelity){gold->len, difference / gold->len, tags > 0 ? agreeing / tags : 1,
                          largest_drop(&exact_scores, &fast_scores)};
}

static bool measure(qed_model *model, qed_device *device, const GArray *examples,
                    const qed_observer *observer, GError **error)
{
    g_autoptr(GArray) exact = predict(model, (qed_compute){device, QED_GEMM_AUTO, true, QED_F32},
                                      examples, observer, error);
    for (qed_precision each = QED_BF16; exact && each < QED_PRECISIONS; each++) {
        g_autoptr(GArray) fast = predict(model, (qed_compute){device, QED_GEMM_AUTO, true, each},
                                         examples, observer, error);
        if (!fast)
            return false;
        model->fidelity[each] = compare(examples, exact, fast);
    }
    return exact != NULL;
}

bool qed_measure_fidelity(qed_model *model, qed_device *device, const GArray *examples,
                          const qed_observer *observer, GError **error)
{
    // A scorer wants every output, so the first member stands in for those that nothing taught.
    qed_member *first = qed_first_member(model);
    const qed_member before = *first;
    for (int output = 0; output < QED_OUTPUTS; output++)
        first->supplies[output] |= !qed_model_supplies(model, output);
    const bool done = measure(model, device, examples, observer, error);
    *first = before;
    return done;
}
