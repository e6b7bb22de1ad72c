#include "host/synth/synth.h"
#include "host/cli/commands.h"
#include "host/cli/compute.h"
#include "host/cli/label_options.h"
#include "host/synth/sampler.h"

#include <math.h>

enum { DEFAULT_FOLDS = 5, DEFAULT_SEED = 1 };
static const double DEFAULT_FAILURE_SHARE = 0.1; // beside a source of MT

static const qed_usage usage = {
    .operands = "-s SRC -r REF -o PREFIX",
    .summary =
        "Makes labelled training data from a parallel corpus, with no post-editing.\n\n"
        "Each reference translation plays the post-edit of an MT that comes from a file (-t),\n"
        "from your own system (--translate), or from spoiling the reference with words that a\n"
        "language model proposes (--sample). A share of the pairs gets a gross failure instead:\n"
        "the source copied, an unrelated sentence, a clause dropped, or a number or a name\n"
        "changed. Without any MT, all do. The result is a set like that of 'qed label'.",
    .examples =
        "Examples:\n"
        "  qed synth -s news.en -r news.de -t news.mt.de --exclude dev.src -o artificial\n"
        "  qed synth -s news.en -r news.de --sample -o artificial\n"
        "  qed synth -s news.en -r news.de --kinds number,name -o failures\n"
        "  qed synth -s news.en -r news.de -o artificial \\\n"
        "    --train 'my-mt train \"$QED_TRAIN_SRC\" \"$QED_TRAIN_REF\" \"$QED_MODEL\"' \\\n"
        "    --translate 'my-mt run \"$QED_MODEL\" <\"$QED_INPUT\" >\"$QED_OUTPUT\"'\n\n"
        "With --train, each fold is translated by a system trained on the other folds.\n"
        "$QED_MODEL is a folder of the fold's own, and $QED_FOLD its number. Run the same\n"
        "command again to resume after an interruption.\n\n"
        "--encoder, --precision, --gemm and --device apply to --sample, which has no int8.\n",
};

typedef struct {
    char *train, *translate, *work, *kinds, *encoder;
    gboolean sample;
    qed_compute_options compute;
    GStrv exclude;
    int folds, seed;
    double failure_share; // NAN unless given
} synth_options;

static void synth_options_clear(synth_options *options)
{
    g_free(options->train);
    g_free(options->translate);
    g_free(options->work);
    g_free(options->kinds);
    g_free(options->encoder);
    g_strfreev(options->exclude);
    qed_compute_options_clear(&options->compute);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(synth_options, synth_options_clear)

static bool parse(int argc, char **argv, qed_label_options *shared, synth_options *options,
                  qed_label_job *labels, GError **error)
{
    const GOptionEntry own[] = {
        {"src", 's', 0, G_OPTION_ARG_FILENAME, &shared->src, "The source sentences", "SRC"},
        {"ref", 'r', 0, G_OPTION_ARG_FILENAME, &shared->pe, "Their good translations", "REF"},
        {"mt", 't', 0, G_OPTION_ARG_FILENAME, &shared->mt, "Their machine translations", "MT"},
        {"translate", 0, 0, G_OPTION_ARG_FILENAME, &options->translate,
         "A shell command that translates $QED_INPUT into $QED_OUTPUT", "COMMAND"},
        {"train", 0, 0, G_OPTION_ARG_FILENAME, &options->train,
         "One that trains $QED_MODEL on $QED_TRAIN_SRC and $QED_TRAIN_REF", "COMMAND"},
        {"folds", 0, 0, G_OPTION_ARG_INT, &options->folds,
         "In how many parts the corpus is translated (default: 5)", "K"},
        {"work", 0, 0, G_OPTION_ARG_FILENAME, &options->work,
         "Where the folds are kept (default: PREFIX.work)", "FOLDER"},
        {"sample", 0, 0, G_OPTION_ARG_NONE, &options->sample,
         "Sample errors from a masked language model; needs no MT", NULL},
        {"encoder", 0, 0, G_OPTION_ARG_FILENAME, &options->encoder,
         "That model (default: " QED_DEFAULT_ENCODER ")", "NAME"},
        {"failures", 0, 0, G_OPTION_ARG_DOUBLE, &options->failure_share,
         "The share of gross failures (default: 0.1, or 1 without MT)", "SHARE"},
        {"kinds", 0, 0, G_OPTION_ARG_STRING, &options->kinds,
         "Some of copy,unrelated,drop,number,name (default: all)", "LIST"},
        {"exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->exclude,
         "Leave out pairs whose source is in FILE; may be repeated", "FILE"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &options->seed, "For all random choices (default: 1)",
         "N"},
    };
    g_autoptr(GArray) entries = g_array_new(true, false, sizeof(GOptionEntry));
    g_array_append_vals(entries, own, G_N_ELEMENTS(own));
    for (const GOptionEntry *each = qed_compute_entries(&options->compute); each->long_name; each++)
        g_array_append_vals(entries, each, 1);
    return qed_parse_label_options(&usage, &g_array_index(entries, GOptionEntry, 0), argc, argv,
                                   shared, labels, error);
}

static bool open_sampler(synth_options *options, qed_sampler **sampler, GError **error)
{
    qed_compute_options *compute = &options->compute;
    if (!options->sample)
        return !(options->encoder || compute->precision || compute->gemm || compute->devices) ||
               qed_fail(error, QED_ERROR_USAGE,
                        "--encoder, --precision, --gemm and --device need --sample");
    if (!qed_compute_open(compute, error))
        return false;
    *sampler = qed_sampler_new(options->encoder, &compute->compute, error);
    return *sampler != NULL;
}

bool qed_command_synth(int argc, char **argv, GError **error)
{
    g_auto(qed_label_options) shared = {0};
    g_auto(synth_options) options = {
        .folds = DEFAULT_FOLDS, .seed = DEFAULT_SEED, .failure_share = NAN};
    qed_synth_job job = {.failure_kinds = QED_ALL_FAILURES};
    if (!parse(argc, argv, &shared, &options, &job.labels, error) ||
        (options.kinds && !qed_parse_failure_kinds(options.kinds, &job.failure_kinds, error)))
        return false;
    if (!options.work)
        options.work = g_strconcat(shared.prefix, ".work", NULL);
    job.commands = (qed_mt_commands){options.train, options.translate};
    job.work_path = options.work;
    job.folds = options.folds;
    job.exclude = (const char *const *)options.exclude;
    job.seed = options.seed;
    qed_filler filler = {0};
    job.filler = options.sample ? &filler : NULL;
    job.failure_share = options.failure_share;
    if (isnan(job.failure_share))
        job.failure_share = qed_count_mt_sources(&job) ? DEFAULT_FAILURE_SHARE : 1;
    g_autoptr(qed_sampler) sampler = NULL;
    if (!qed_check_synth_job(&job, error) || !open_sampler(&options, &sampler, error))
        return false;
    filler = qed_sampler_filler(sampler);
    return qed_synth(&job, error);
}
