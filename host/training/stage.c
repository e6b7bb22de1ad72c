#include "host/training/stage.h"

#include "host/training/joint_step.h"
#include "host/training/schedule.h"

#include <math.h>

typedef struct {
    const qed_stage *stage;
    const qed_recipe *recipe;
    const qed_observer *observer;
    qed_network *network;
    qed_joint_step *joint;
    qed_progress progress;
    size_t count; // of items
    long epoch_steps, total_steps;
    uint32_t *order; // of the items in the current epoch
    GTimer *lap;     // since the last evaluation
    double lap_pairs;
} run;

static void run_clear(run *r)
{
    qed_joint_step_free(r->joint);
    qed_network_free(r->network);
    g_free(r->order);
    g_timer_destroy(r->lap);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

static void shuffle(run *r, long epoch)
{
    g_autoptr(GRand) random =
        g_rand_new_with_seed_array((guint32[]){r->recipe->seed, (guint32)epoch}, 2);
    for (uint32_t i = 0; i < r->count; i++) {
        const int32_t j = g_rand_int_range(random, 0, (int32_t)i + 1);
        r->order[i] = r->order[j];
        r->order[j] = i;
    }
}

static GPtrArray *items_of_step(const run *r, GError **error)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)qed_item_free);
    const size_t first = (size_t)(r->progress.step % r->epoch_steps) * r->recipe->batch;
    for (size_t i = first; i < MIN(r->count, first + r->recipe->batch); i++) {
        qed_item *item = qed_corpus_get(r->stage->setup.train, r->order[i], error);
        if (!item)
            return NULL;
        g_ptr_array_add(items, item);
    }
    return g_steal_pointer(&items);
}

static bool fail_on_step(const run *r, const GPtrArray *items, GError **error)
{
    enum { NAMED = 16 };
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(items->len, NAMED); i++) {
        const qed_item *item = items->pdata[i];
        g_string_append_printf(lines, " %s:%zu", item->set, item->line);
    }
    return qed_fail(
        error, QED_ERROR_MODEL,
        "the loss or its gradient is not finite at step %ld, on the batch%s%s; any checkpoint "
        "is intact, and a lower --rate may help",
        r->progress.step + 1, lines->str, items->len > NAMED ? " ..." : "");
}

static bool take_step(run *r, GError **error)
{
    g_autoptr(GPtrArray) items = items_of_step(r, error);
    if (!items)
        return false;
    const qed_objective objective = qed_objective_for(r->recipe, r->stage->tasks, items);
    qed_parameters *parameters = qed_network_parameters(r->network);
    double loss = 0, norm = 0;
    if (!qed_joint_step_learn(r->joint, items, &objective, r->progress.step, &loss, error) ||
        !qed_gradient_norm(parameters, &norm, error))
        return false;
    if (!isfinite(loss) || !isfinite(norm))
        return fail_on_step(r, items, error);
    const double scale = norm > r->recipe->clip ? r->recipe->clip / norm : 1;
    const float share = qed_rate_share(r->recipe, &r->progress, r->total_steps);
    qed_parameters_step(parameters, (float)scale, share, r->progress.step + 1);
    qed_network_refresh(r->network);
    r->progress.step++;
    r->progress.loss_sum += (float)loss;
    r->progress.loss_steps++;
    r->lap_pairs += items->len;
    return true;
}

static void announce(const run *r, const qed_mark *mark, bool is_best)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < QED_OUTPUTS; i++) {
        const int output = (QED_HTER + i) % QED_OUTPUTS;
        if (!isnan(mark->metrics[output]))
            g_string_append_printf(text, ", %s %.3f", qed_metric_name(r->recipe->metric, output),
                                   mark->metrics[output]);
    }
    qed_report_notice(r->observer, "%s, epoch %.2f: loss %.4f%s, %.2f pairs/s%s", r->stage->name,
                      mark->epoch, mark->loss, text->str,
                      r->lap_pairs / g_timer_elapsed(r->lap, NULL), is_best ? " (best)" : "");
}

static void start_lap(run *r)
{
    g_timer_start(r->lap);
    r->lap_pairs = 0;
}

static bool evaluate(run *r, GError **error)
{
    const qed_stage *stage = r->stage;
    qed_progress *progress = &r->progress;
    if (!qed_device_wait(stage->setup.encoding.device, error))
        return false;
    g_timer_stop(r->lap);
    qed_validation found;
    if (!qed_validate(r->network, &stage->setup, &found, error))
        return false;
    qed_mark mark = {(float)progress->step / (float)r->epoch_steps,
                     progress->loss_sum / progress->loss_steps,
                     {0}};
    for (int output = 0; output < QED_OUTPUTS; output++)
        mark.metrics[output] = stage->tasks[output] ? found.metrics[output] : NAN;
    g_array_append_val(progress->marks, mark);
    progress->loss_sum = progress->loss_steps = 0;
    const bool is_best = qed_marks_since_best(progress->marks) == 0;
    announce(r, &mark, is_best);
    const bool saved = (!is_best || stage->keep(stage->context, r->network, &found, error)) &&
                       qed_curves_write(stage->curves, error);
    start_lap(r);
    return saved;
}

// The rate and the end of the stage follow from the marks, so all ranks need the first one's.
static bool evaluate_for_all(run *r, GError **error)
{
    GArray *marks = r->progress.marks;
    if (!qed_is_first_rank(r->stage->ranks))
        g_array_set_size(marks, marks->len + 1);
    else if (!evaluate(r, error))
        return false;
    qed_ranks_broadcast(r->stage->ranks, &g_array_index(marks, qed_mark, marks->len - 1),
                        sizeof(qed_mark));
    return true;
}

static bool is_finished(const run *r)
{
    return r->progress.step >= r->total_steps ||
           qed_marks_since_best(r->progress.marks) >= (unsigned)r->recipe->patience;
}

static bool train(run *r, GError **error)
{
    const qed_stage *stage = r->stage;
    const long eval_every = r->recipe->eval_every > 0 ? r->recipe->eval_every : r->epoch_steps;
    g_autoptr(GTimer) since_checkpoint = g_timer_new();
    start_lap(r);
    for (const long first = r->progress.step; !is_finished(r);) {
        if (r->progress.step == first || r->progress.step % r->epoch_steps == 0)
            shuffle(r, r->progress.step / r->epoch_steps);
        if (!take_step(r, error))
            return false;
        const long step = r->progress.step;
        qed_report_progress(r->observer, stage->name, (double)step / (double)r->total_steps,
                            (double)step * r->recipe->batch, "pairs");
        if ((step % eval_every == 0 || step == r->total_steps) && !evaluate_for_all(r, error))
            return false;
        if (!qed_is_first_rank(stage->ranks) ||
            (!is_finished(r) &&
             g_timer_elapsed(since_checkpoint, NULL) < stage->checkpoint_seconds))
            continue;
        if (!qed_checkpoint_save(stage->checkpoint, &r->progress,
                                 qed_network_parameters(r->network), error))
            return false;
        g_timer_start(since_checkpoint);
    }
    return true;
}

bool qed_run_stage(const qed_stage *stage, GError **error)
{
    const qed_network_setup *setup = &stage->setup;
    g_auto(run) r = {
        .stage = stage,
        .recipe = setup->recipe,
        .observer = setup->encoding.observer,
        .progress.marks = qed_curves_begin(stage->curves, stage->name),
        .count = qed_corpus_count(setup->train),
        .lap = g_timer_new(),
    };
    r.order = g_new0(uint32_t, r.count);
    r.epoch_steps = (long)((r.count + r.recipe->batch - 1) / r.recipe->batch);
    r.total_steps = MAX(1, lround(stage->epochs * (double)r.epoch_steps));

    g_autoptr(qed_tensors) saved = NULL;
    if (g_file_test(stage->checkpoint, G_FILE_TEST_EXISTS)) {
        if (!(saved = qed_checkpoint_open(stage->checkpoint, &r.progress, error)))
            return false;
        qed_report_notice(r.observer, "%s: going on from step %ld of %ld", stage->name,
                          r.progress.step, r.total_steps);
    }
    g_autofree char *place = g_strdup_printf("%ld", r.progress.step);
    if (!qed_ranks_agree(stage->ranks, place, "checkpoint", error))
        return false;
    if (is_finished(&r))
        return true;
    r.network = qed_network_new(setup, error);
    if (!r.network ||
        (saved && !qed_parameters_restore(qed_network_parameters(r.network), saved, error)))
        return false;
    qed_network_refresh(r.network);
    r.joint = qed_joint_step_new(r.network, stage->ranks);
    return train(&r, error);
}
