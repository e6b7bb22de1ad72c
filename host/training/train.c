#include "host/training/train.h"

#include "host/base/digest.h"
#include "host/base/io.h"
#include "host/models/store.h"
#include "host/training/advice.h"
#include "host/training/fidelity.h"
#include "host/training/origin.h"
#include "host/training/stage.h"

#include <glib/gstdio.h>
#include <string.h>

typedef struct {
    const qed_training *job;
    qed_recipe recipe;
    qed_precision precision;
    char *work_folder;
    qed_origin origin;
    qed_corpus *artificial, *human, *dev;
    GArray *dev_examples;
    qed_curves *curves;
    GPtrArray *stages; // of qed_model, each in a folder of its own in the work folder
} run;

static void run_clear(run *r)
{
    g_ptr_array_unref(r->stages);
    qed_curves_free(r->curves);
    if (r->dev_examples)
        g_array_unref(r->dev_examples);
    qed_corpus_free(r->artificial);
    qed_corpus_free(r->human);
    qed_corpus_free(r->dev);
    qed_origin_clear(&r->origin);
    // These go only if they are empty.
    if (qed_is_first_rank(&r->job->ranks)) {
        g_rmdir(r->work_folder);
        g_rmdir(r->job->output);
    }
    g_free(r->work_folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

static bool choose_precision(run *r, GError **error)
{
    const qed_compute *compute = &r->job->compute;
    const qed_device_info *device = qed_device_describe(compute->device);
    // Rounding to int8 suits only weights that stay as they are.
    const bool allowed[QED_PRECISIONS] = {
        [QED_F32] = true, [QED_BF16] = true, [QED_INT8] = r->recipe.tuning != QED_TUNE_ALL};
    r->precision = compute->precision_chosen
                       ? compute->precision
                       : qed_fastest_precision(device, compute->gemm, allowed);
    return allowed[r->precision] ||
           qed_fail(error, QED_ERROR_USAGE, "%s trains in f32 or bf16, not int8",
                    r->recipe.architecture == QED_CEQE ? "CEQE" : "--full");
}

static bool make_dev_corpus(run *r, GError **error)
{
    if (!(r->dev = qed_corpus_new(&r->origin.windowing, r->work_folder, error)))
        return false;
    for (unsigned i = 0; i < r->dev_examples->len; i++)
        if (!qed_corpus_add(r->dev, "dev", &g_array_index(r->dev_examples, qed_example, i),
                            (qed_lesson){0}, error))
            return false;
    return qed_corpus_count(r->dev) > 0 ||
           qed_fail(error, QED_ERROR_INPUT, "%s has no pair with words on both sides",
                    r->job->dev[0]);
}

static bool read_phase(const run *r, const qed_set_reading *reading, char **prefixes,
                       qed_corpus **corpus, GError **error)
{
    return !prefixes || ((*corpus = qed_corpus_new(&r->origin.windowing, r->work_folder, error)) &&
                         qed_read_training_sets(reading, prefixes, *corpus, error));
}

static bool read_data(run *r, GError **error)
{
    const qed_training *job = r->job;
    g_autofree char *labels = g_strdup_printf("%s/labels-%d", r->work_folder, job->ranks.rank);
    qed_remove_files(labels); // of a run that was killed
    if (g_mkdir_with_parents(labels, 0777) != 0)
        return qed_fail_errno(error, "make the folder", labels);
    g_autoptr(GPtrArray) teachers = job->teachers ? qed_models_open(job->teachers, error) : NULL;
    g_autoptr(GHashTable) dev_sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    qed_set_reading reading = {labels,
                               job->observer,
                               dev_sources,
                               teachers,
                               (float)job->teacher_weight,
                               {.device = job->compute.device, .gemm = job->compute.gemm},
                               r->recipe.architecture == QED_CEQE,
                               job->encoding};
    const bool done =
        (teachers || !job->teachers) &&
        (r->dev_examples = qed_read_dev_sets(&reading, job->dev, r->recipe.dev_pairs, error)) &&
        qed_origin_prepare(&r->origin, job, &reading, error) && make_dev_corpus(r, error) &&
        read_phase(r, &reading, job->train, &r->human, error) &&
        read_phase(r, &reading, job->pretrain, &r->artificial, error);
    qed_remove_files(labels);
    if (done)
        qed_advise(job, (qed_corpora){r->artificial, r->human, r->dev},
                   qed_first_member(r->origin.model));
    return done;
}

static bool agree_on_corpus(const run *r, const qed_corpus *corpus, const char *what,
                            GError **error)
{
    g_autofree char *digest = corpus ? qed_corpus_digest(corpus) : g_strdup("");
    return qed_ranks_agree(&r->job->ranks, digest, what, error);
}

static bool check_ranks(const run *r, GError **error)
{
    const qed_ranks *ranks = &r->job->ranks;
    g_autofree char *recipe = qed_recipe_describe(&r->recipe);
    return qed_ranks_agree(ranks, QED_VERSION, "version of qed", error) &&
           qed_ranks_agree(ranks, recipe, "settings", error) &&
           qed_ranks_agree(ranks, qed_precision_names[r->precision],
                           "precision, which --precision can set", error) &&
           agree_on_corpus(r, r->human, "--train data", error) &&
           agree_on_corpus(r, r->artificial, "--pretrain data", error) &&
           agree_on_corpus(r, r->dev, "--dev data", error);
}

static qed_encoding encoding_of(const run *r, const qed_member *member)
{
    return (qed_encoding){{r->origin.pretrained, member->tensors, NULL},
                          &g_array_index(member->layer_mix, float, 0),
                          r->job->compute.device,
                          r->job->compute.gemm,
                          r->job->observer};
}

// Named after all that shapes its result, so that only the same stage goes on from its checkpoint.
static char *stage_folder(const run *r, const qed_stage *stage, const qed_member *start)
{
    g_autofree char *recipe = qed_recipe_describe(&r->recipe);
    g_autofree char *train = qed_corpus_digest(stage->setup.train);
    g_autofree char *dev = qed_corpus_digest(r->dev);
    const char *own = start->weights_sha256 ? start->weights_sha256 : "";
    g_autofree char *weights =
        r->origin.pretrained ? qed_weights_key(&(qed_weights){r->origin.pretrained, NULL, own})
                             : g_strdup(own);
    g_autofree char *all = g_strjoin(" ", stage->name, recipe, train, dev, weights,
                                     qed_precision_names[r->precision], NULL);
    g_autofree char *digest = qed_sha256(all, strlen(all));
    return g_strdup_printf("%s/%.16s", r->work_folder, digest);
}

typedef struct {
    const qed_member *start;
    const bool *tasks;
    const char *folder;
    const bool *inherits; // which outputs of `start` it keeps if it does not learn them
} keeper;

static bool keep_best(void *context, const qed_network *network, const qed_validation *found,
                      GError **error)
{
    const keeper *k = context;
    g_autoptr(qed_model) model = qed_model_new("stage");
    qed_member *member = qed_model_add_member(model);
    for (int output = 0; output < QED_OUTPUTS; output++)
        member->supplies[output] =
            k->tasks[output] || (k->inherits[output] && k->start->supplies[output]);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        member->thresholds[kind] = !(found->metrics[kind] > 0) && k->start->supplies[kind]
                                       ? k->start->thresholds[kind]
                                       : found->thresholds[kind];
    qed_member_copy_shape(member, k->start);
    member->tensors = qed_network_export(network, error);
    return member->tensors && qed_model_save(model, k->folder, error);
}

typedef struct {
    const char *name;
    bool tasks[QED_OUTPUTS]; // words, gaps, source, HTER
} goal;

static const goal joint = {"training", {true, true, true, true}};

// The other ranks must see what the first one makes, and it is best to learn early if they do not.
static bool make_stage_folder(const run *r, const char *folder, GError **error)
{
    const qed_ranks *ranks = &r->job->ranks;
    if (qed_is_first_rank(ranks) && g_mkdir_with_parents(folder, 0777) != 0)
        return qed_fail_errno(error, "make the folder", folder);
    return qed_ranks_agree(ranks, folder, "starting model or -o", error) &&
           (g_file_test(folder, G_FILE_TEST_IS_DIR) ||
            qed_fail(error, QED_ERROR_SYSTEM, "%s must be on a file system that all ranks share",
                     r->job->output));
}

// The first rank removes the folder in the end, so it waits here until all have opened the model.
static bool open_best(run *r, const char *folder, GError **error)
{
    qed_model *best = qed_model_open(folder, error);
    if (!best)
        return false;
    g_ptr_array_add(r->stages, best);
    return qed_ranks_agree(&r->job->ranks, qed_first_member(best)->weights_sha256,
                           "view of the output folder", error);
}

// Adds the stage's best model to `r->stages`, unless the corpus has no label for its goal.
static bool run_stage(run *r, const goal *aim, const qed_corpus *corpus, const qed_member *start,
                      GError **error)
{
    const bool is_artificial = corpus == r->artificial;
    qed_stage stage = {
        .name = aim->name,
        .setup = {encoding_of(r, start), r->precision, &r->recipe, corpus, r->dev, r->work_folder,
                  r->job->recompute, r->origin.windowing.tables},
        .epochs = is_artificial ? r->recipe.pretrain_epochs : r->recipe.epochs,
        .checkpoint_seconds = r->job->checkpoint_seconds,
        .curves = r->curves,
        .ranks = &r->job->ranks,
        .keep = keep_best,
    };
    bool has_labels = false;
    for (int output = 0; output < QED_OUTPUTS; output++)
        has_labels |= stage.tasks[output] = aim->tasks[output] && qed_corpus_has(corpus, output);
    if (!has_labels)
        return true;
    g_autofree char *folder = stage_folder(r, &stage, start);
    g_autofree char *checkpoint = g_build_filename(folder, "checkpoint.safetensors", NULL);
    stage.checkpoint = checkpoint;
    stage.context = &(keeper){start, stage.tasks, folder, (is_artificial ? &joint : aim)->tasks};
    return make_stage_folder(r, folder, error) && qed_run_stage(&stage, error) &&
           open_best(r, folder, error);
}

// Sets `first_member` to the first of `r->stages` that belongs in the model.
static bool run_phases(run *r, unsigned *first_member, GError **error)
{
    static const goal phase_one = {"phase one", {true, true, false, true}};
    static const goal apart[] = {{"sentence model", {false, false, false, true}},
                                 {"target model", {true, true, false, false}},
                                 {"source model", {false, false, true, false}}};
    if (r->artificial &&
        !run_stage(r, &phase_one, r->artificial, qed_first_member(r->origin.model), error))
        return false;
    const qed_member *start =
        qed_first_member(r->stages->len > 0 ? r->stages->pdata[0] : r->origin.model);
    *first_member = r->human ? r->stages->len : 0;
    for (size_t i = 0; r->human && i < (r->recipe.per_task ? G_N_ELEMENTS(apart) : 1); i++)
        if (!run_stage(r, r->recipe.per_task ? &apart[i] : &joint, r->human, start, error))
            return false;
    return r->stages->len > *first_member ||
           qed_fail(error, QED_ERROR_INPUT,
                    "phase one learns from .hter and .tags files, and there are none");
}

// Training has moved the activations, so the moments that int8 relies on are taken again.
static bool adopt(const run *r, qed_model *model, qed_model *stage, GError **error)
{
    qed_member *member = g_ptr_array_steal_index(stage->members, 0);
    g_ptr_array_add(model->members, member);
    g_free(g_steal_pointer(&member->weights_sha256));
    if (!r->origin.pretrained || r->recipe.tuning == QED_TUNE_NOTHING)
        return true;
    const qed_encoding encoding = encoding_of(r, member);
    return qed_calibrate(&encoding, r->human ? r->human : r->artificial, member->tensors, NULL,
                         error);
}

static void add_pairs(qed_model *model, char *const *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!g_ptr_array_find_with_equal_func(model->pairs, pairs[i], g_str_equal, NULL))
            g_ptr_array_add(model->pairs, g_strdup(pairs[i]));
}

static void report(const run *r, const qed_model *model)
{
    const qed_compute *compute = &r->job->compute;
    for (int output = 0; output < QED_OUTPUTS; output++)
        if (!qed_model_supplies(model, output))
            qed_report_notice(
                r->job->observer,
                "nothing taught it the output '%s'; score with a second -m that has it",
                qed_output_names[output]);
    const qed_precision precision =
        qed_model_precision(model, qed_device_describe(compute->device), QED_GEMM_AUTO);
    qed_report_notice(r->job->observer, "saved %s; on this device it scores in %s", r->job->output,
                      qed_precision_names[precision]);
}

static bool finish(run *r, unsigned first_member, GError **error)
{
    const qed_training *job = r->job;
    g_autofree char *path = g_canonicalize_filename(job->output, NULL);
    g_autofree char *name = g_filename_display_basename(path);
    g_autoptr(qed_model) model = qed_model_new(name);
    if (job->pairs) {
        add_pairs(model, (char **)r->origin.model->pairs->pdata, r->origin.model->pairs->len);
        add_pairs(model, job->pairs, g_strv_length(job->pairs));
    }
    for (unsigned i = first_member; i < r->stages->len; i++)
        if (!adopt(r, model, r->stages->pdata[i], error))
            return false;
    if (!qed_measure_fidelity(model, job->compute.device, r->dev_examples, job->observer, error) ||
        !qed_model_save(model, job->output, error))
        return false;
    for (unsigned i = 0; i < r->stages->len; i++)
        qed_remove_files(((const qed_model *)r->stages->pdata[i])->folder);
    report(r, model);
    return true;
}

bool qed_train(const qed_training *training, GError **error)
{
    g_autofree char *curve_path = g_build_filename(training->output, "learning-curve.svg", NULL);
    g_auto(run) r = {
        .job = training,
        .recipe = training->recipe,
        .work_folder = g_build_filename(training->output, "unfinished", NULL),
        .curves = qed_curves_new(curve_path, training->recipe.metric),
        .stages = g_ptr_array_new_with_free_func((GDestroyNotify)qed_model_free),
    };
    unsigned first_member = 0;
    return qed_recipe_check(&r.recipe, error) && choose_precision(&r, error) &&
           qed_check_model_folder(training->output, error) &&
           qed_origin_open(&r.origin, training, &r.recipe, error) && read_data(&r, error) &&
           check_ranks(&r, error) && run_phases(&r, &first_member, error) &&
           (!qed_is_first_rank(&training->ranks) || finish(&r, first_member, error));
}
