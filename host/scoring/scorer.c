#include "host/scoring/scorer.h"

#include "host/base/limits.h"
#include "host/scoring/ensemble.h"
#include "host/scoring/verdicts.h"

#include <math.h>
#include <string.h>

// Rows that need no model never fill a batch, so they could pile up behind one that does.
enum { MAX_WAITING_BYTES = 8 * QED_MIB, ROW_BYTES = 1024 };

typedef struct {
    qed_result result;
    qed_estimate *estimates; // one a member; NULL if the result needs no model
    size_t bytes;
} job;

struct qed_scorer {
    qed_scorer_options options;
    qed_ensemble ensemble;
    GPtrArray *runners; // one a member
    GArray *precisions; // one a model
    qed_splitter *splitter;
    GQueue waiting;
    size_t waiting_bytes;
};

static bool add_model(qed_scorer *scorer, const qed_model *model, GError **error)
{
    qed_compute compute = scorer->options.compute;
    if (!compute.precision_chosen)
        compute.precision =
            qed_model_precision(model, qed_device_describe(compute.device), compute.gemm);
    for (unsigned i = 0; i < model->members->len; i++) {
        qed_runner *runner = qed_runner_new(model->members->pdata[i], compute, NULL, error);
        if (!runner)
            return false;
        g_ptr_array_add(scorer->runners, runner);
        if (i == 0)
            g_array_append_vals(scorer->precisions, &(qed_precision){qed_runner_precision(runner)},
                                1);
    }
    return true;
}

qed_scorer *qed_scorer_new(qed_model *const *models, size_t count,
                           const qed_scorer_options *options, GError **error)
{
    g_autoptr(qed_scorer) scorer = g_new0(qed_scorer, 1);
    scorer->options = *options;
    scorer->runners = g_ptr_array_new_with_free_func((GDestroyNotify)qed_runner_free);
    scorer->precisions = g_array_new(false, false, sizeof(qed_precision));
    if (!qed_ensemble_init(&scorer->ensemble, models, count, options->pair, error))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!add_model(scorer, models[i], error))
            return NULL;
    scorer->splitter = qed_splitter_new(options->pretokenized, error);
    return scorer->splitter ? g_steal_pointer(&scorer) : NULL;
}

static void drop_first(qed_scorer *scorer)
{
    job *first = g_queue_pop_head(&scorer->waiting);
    scorer->waiting_bytes -= first->bytes;
    qed_result_clear(&first->result);
    for (unsigned m = 0; first->estimates && m < scorer->runners->len; m++)
        qed_estimate_clear(&first->estimates[m]);
    g_free(first->estimates);
    g_free(first);
}

void qed_scorer_free(qed_scorer *scorer)
{
    if (!scorer)
        return;
    g_ptr_array_unref(scorer->runners);
    g_array_unref(scorer->precisions);
    while (scorer->waiting.length > 0)
        drop_first(scorer);
    qed_ensemble_clear(&scorer->ensemble);
    qed_splitter_free(scorer->splitter);
    g_free(scorer);
}

const char *qed_scorer_name(const qed_scorer *scorer)
{
    return scorer->ensemble.name->str;
}

char *qed_scorer_precision(const qed_scorer *scorer)
{
    return qed_join_precisions(&g_array_index(scorer->precisions, qed_precision, 0),
                               scorer->precisions->len);
}

static bool is_ready(const qed_scorer *scorer, const job *waiting)
{
    for (unsigned m = 0; waiting->estimates && m < scorer->runners->len; m++)
        if (waiting->estimates[m].unfinished > 0)
            return false;
    return true;
}

static bool deliver_ready(qed_scorer *scorer, GError **error)
{
    for (job *first; (first = g_queue_peek_head(&scorer->waiting)) && is_ready(scorer, first);) {
        if (first->estimates)
            qed_combine_estimates(scorer->ensemble.members, first->estimates, &first->result);
        if (isnan(first->result.hter))
            return qed_fail(error, QED_ERROR_MODEL, QED_UNSOUND_MESSAGE);
        if (!scorer->options.deliver(scorer->options.context, &first->result, error))
            return false;
        drop_first(scorer);
    }
    return true;
}

static bool start(qed_scorer *scorer, job *new_job, GError **error)
{
    qed_pair pair;
    new_job->result.flags = scorer->ensemble.flags;
    if (!qed_begin_result(&new_job->result, scorer->splitter, &pair))
        return true;
    new_job->estimates = g_new0(qed_estimate, scorer->runners->len);
    for (unsigned m = 0; m < scorer->runners->len; m++)
        if (!qed_runner_add(scorer->runners->pdata[m], pair, &new_job->estimates[m], error))
            return false;
    return true;
}

bool qed_scorer_add(qed_scorer *scorer, qed_segment *segment, GError **error)
{
    job *new_job = g_new0(job, 1);
    new_job->bytes = ROW_BYTES + strlen(segment->id) + strlen(segment->src) + strlen(segment->mt);
    new_job->result.segment = *segment;
    *segment = (qed_segment){0};
    g_queue_push_tail(&scorer->waiting, new_job);
    scorer->waiting_bytes += new_job->bytes;
    if (!new_job->result.segment.problem && !start(scorer, new_job, error))
        return false;
    return scorer->waiting_bytes > MAX_WAITING_BYTES ? qed_scorer_flush(scorer, error)
                                                     : deliver_ready(scorer, error);
}

bool qed_scorer_flush(qed_scorer *scorer, GError **error)
{
    for (unsigned m = 0; m < scorer->runners->len; m++)
        if (!qed_runner_drain(scorer->runners->pdata[m], error))
            return false;
    return deliver_ready(scorer, error);
}
