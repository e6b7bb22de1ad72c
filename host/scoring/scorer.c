#include "host/scoring/scorer.h"

#include "host/base/limits.h"
#include "host/scoring/verdicts.h"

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
    GString *name;
    GPtrArray *members, *runners; // side by side
    qed_splitter *splitter;
    unsigned flags; // of every row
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
        qed_member *member = model->members->pdata[i];
        qed_runner *runner = qed_runner_new(member, compute, error);
        if (!runner)
            return false;
        g_ptr_array_add(scorer->members, member);
        g_ptr_array_add(scorer->runners, runner);
    }
    g_string_append_printf(scorer->name, "%s%s", scorer->name->len ? "+" : "", model->name);
    if (scorer->options.pair && model->pairs->len > 0 &&
        !g_ptr_array_find_with_equal_func(model->pairs, scorer->options.pair, g_str_equal, NULL))
        scorer->flags |= QED_FLAG_UNTRAINED_PAIR;
    return true;
}

static bool check_outputs(const qed_scorer *scorer, qed_model *const *models, size_t count,
                          GError **error)
{
    for (int output = 0; output < QED_OUTPUTS; output++) {
        bool supplied = false;
        for (size_t m = 0; m < count; m++)
            supplied |= qed_model_supplies(models[m], output);
        if (!supplied)
            return qed_fail(
                error, QED_ERROR_MODEL,
                "%s has no member for the output '%s'; add a model that has one with -m",
                scorer->name->str, qed_output_names[output]);
    }
    return true;
}

qed_scorer *qed_scorer_new(qed_model *const *models, size_t count,
                           const qed_scorer_options *options, GError **error)
{
    g_autoptr(qed_scorer) scorer = g_new0(qed_scorer, 1);
    scorer->options = *options;
    scorer->name = g_string_new(NULL);
    scorer->members = g_ptr_array_new();
    scorer->runners = g_ptr_array_new_with_free_func((GDestroyNotify)qed_runner_free);
    for (size_t i = 0; i < count; i++)
        if (!add_model(scorer, models[i], error))
            return NULL;
    if (check_outputs(scorer, models, count, error))
        scorer->splitter = qed_splitter_new(options->pretokenized, error);
    return scorer->splitter ? g_steal_pointer(&scorer) : NULL;
}

static void drop_first(qed_scorer *scorer)
{
    job *first = g_queue_pop_head(&scorer->waiting);
    scorer->waiting_bytes -= first->bytes;
    qed_result_clear(&first->result);
    for (unsigned m = 0; first->estimates && m < scorer->members->len; m++)
        qed_estimate_clear(&first->estimates[m]);
    g_free(first->estimates);
    g_free(first);
}

void qed_scorer_free(qed_scorer *scorer)
{
    if (!scorer)
        return;
    g_ptr_array_unref(scorer->runners);
    while (scorer->waiting.length > 0)
        drop_first(scorer);
    g_ptr_array_unref(scorer->members);
    g_string_free(scorer->name, true);
    qed_splitter_free(scorer->splitter);
    g_free(scorer);
}

const char *qed_scorer_name(const qed_scorer *scorer)
{
    return scorer->name->str;
}

static bool is_ready(const qed_scorer *scorer, const job *waiting)
{
    for (unsigned m = 0; waiting->estimates && m < scorer->members->len; m++)
        if (waiting->estimates[m].unfinished > 0)
            return false;
    return true;
}

static bool deliver_ready(qed_scorer *scorer, GError **error)
{
    for (job *first; (first = g_queue_peek_head(&scorer->waiting)) && is_ready(scorer, first);) {
        if (first->estimates)
            qed_combine_estimates(scorer->members, first->estimates, &first->result);
        if (!scorer->options.deliver(scorer->options.context, &first->result, error))
            return false;
        drop_first(scorer);
    }
    return true;
}

static bool start(qed_scorer *scorer, job *new_job, GError **error)
{
    qed_result *result = &new_job->result;
    result->flags = scorer->flags;
    result->src_words = qed_split_words(scorer->splitter, result->segment.src);
    result->mt_words = qed_split_words(scorer->splitter, result->segment.mt);
    if (qed_judge_text(result))
        return true;
    const qed_pair pair = {{result->segment.src, result->src_words},
                           {result->segment.mt, result->mt_words},
                           result->segment.annotations};
    new_job->estimates = g_new0(qed_estimate, scorer->members->len);
    for (unsigned m = 0; m < scorer->members->len; m++)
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
