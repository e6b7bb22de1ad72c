#include "host/training/train.h"
#include "host/cli/commands.h"
#include "host/cli/compute.h"

static const qed_usage usage = {
    .operands = "--train PREFIX... --dev PREFIX... -o MODEL",
    .summary =
        "Makes a model from labelled translations. A PREFIX names PREFIX.src and .mt with .hter, "
        ".tags\n"
        "and .source_tags, or with post-edits in PREFIX.pe, which are labelled first. It trains "
        "the\n"
        "heads and a low-rank adapter on the encoder. If it is interrupted, run the same command\n"
        "again: it goes on from its last checkpoint.",
    .examples = "Examples:\n"
                "  qed train --train data/train --dev data/dev --langs en-de -o my-model\n"
                "  qed train --init qed-base --train legal/train --dev legal/dev -o legal-model\n"
                "  qed train --freeze-encoder --train data/train --dev data/dev -o quick-model\n"
                "  qed train --preset paper --encoder FacebookAI/xlm-roberta-large \\\n"
                "      --pretrain made-up --train data/train --dev data/dev -o bering\n",
};

typedef struct {
    qed_training job;
    char *architecture, *preset, *langs, *pooling;
    gboolean frozen, full, per_task, joint, recompute;
    qed_compute_options compute;
} settings;

static void settings_clear(settings *s)
{
    char **lists[] = {s->job.pretrain, s->job.train, s->job.dev, s->job.pairs, s->job.teachers};
    char *texts[] = {s->job.output, s->job.encoder, s->job.init, s->architecture,
                     s->preset,     s->langs,       s->pooling};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    qed_compute_options_clear(&s->compute);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, settings_clear)

// The option parser takes one value at a time, so "--train a b" becomes "--train a --train b".
static GStrv repeat_list_options(int argc, char **argv)
{
    static const char *const lists[] = {"--pretrain", "--train", "--dev", NULL};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *list = NULL;
    for (int i = 0; i < argc; i++) {
        if (argv[i][0] == '-')
            list = g_strv_contains(lists, argv[i]) ? argv[i] : NULL;
        else if (list && list != argv[i - 1])
            g_strv_builder_add(words, list);
        g_strv_builder_add(words, argv[i]);
    }
    return g_strv_builder_end(words);
}

#define LIST G_OPTION_ARG_FILENAME_ARRAY
#define PATH G_OPTION_ARG_FILENAME
#define TEXT G_OPTION_ARG_STRING
#define FLAG G_OPTION_ARG_NONE
#define WHOLE G_OPTION_ARG_INT
#define REAL G_OPTION_ARG_DOUBLE

static bool parse(settings *s, int argc, char **argv, GError **error)
{
    qed_training *j = &s->job;
    qed_recipe *r = &j->recipe;
    const GOptionEntry options[] = {
        {"train", 0, 0, LIST, &j->train, "Sets with human labels", "PREFIX..."},
        {"pretrain", 0, 0, LIST, &j->pretrain, "Artificial sets for a first phase", "PREFIX..."},
        {"dev", 0, 0, LIST, &j->dev, "Sets that choose the best epoch and thresholds", "PREFIX..."},
        {"output", 'o', 0, PATH, &j->output, "The model's folder", "MODEL"},
        {"arch", 0, 0, TEXT, &s->architecture, "bering (default)", "NAME"},
        {"encoder", 0, 0, PATH, &j->encoder, "Default: " QED_DEFAULT_ENCODER, "NAME"},
        {"init", 0, 0, PATH, &j->init, "Go on from this model", "MODEL"},
        {"langs", 0, 0, TEXT, &s->langs, "The language pairs, such as en-de,en-zh", "PAIRS"},
        {"freeze-encoder", 0, 0, FLAG, &s->frozen, "Train only the heads: quickest", NULL},
        {"full", 0, 0, FLAG, &s->full, "Train all the layers' weights, not an adapter", NULL},
        {"preset", 0, 0, TEXT, &s->preset, "default, or paper for the paper's settings", "NAME"},
        {"per-task", 0, 0, FLAG, &s->per_task, "One member each for HTER, MT and source", NULL},
        {"joint", 0, 0, FLAG, &s->joint, "One member for all (default)", NULL},
        {"teacher", 0, 0, LIST, &j->teachers, "Also learn from this model's results", "MODEL"},
        {"teacher-weight", 0, 0, REAL, &j->teacher_weight, "Its share of a target (0.5)", "W"},
        {"epochs", 0, 0, REAL, &r->epochs, "Passes over --train (3; frozen 8)", "N"},
        {"pretrain-epochs", 0, 0, REAL, &r->pretrain_epochs, "Passes over --pretrain (1)", "N"},
        {"batch", 0, 0, WHOLE, &r->batch, "Pairs in a step (16; frozen 32)", "N"},
        {"rate", 0, 0, REAL, &r->rate, "The encoder's learning rate (3e-4; full 3e-5)", "R"},
        {"head-rate", 0, 0, REAL, &r->head_rate, "The heads' (3e-4; frozen 1e-3)", "R"},
        {"warm-up", 0, 0, REAL, &r->warm_up, "Share of steps in which they rise (0.06)", "S"},
        {"clip", 0, 0, REAL, &r->clip, "The gradient's greatest norm (5)", "N"},
        {"dropout", 0, 0, REAL, &r->dropout, "Its rate (0.05; frozen 0.1)", "P"},
        {"bad-weight", 0, 0, REAL, &r->bad_weight, "Of BAD tags in the loss (1)", "W"},
        {"hter-weight", 0, 0, REAL, &r->hter_weight, "Of HTER in the loss (5)", "W"},
        {"rank", 0, 0, WHOLE, &r->rank, "Of a new adapter (16)", "N"},
        {"mix", 0, 0, WHOLE, &r->mix, "The heads read the last N layers (half)", "N"},
        {"pool", 0, 0, TEXT, &s->pooling, "HTER from the mean (default) or first token", "HOW"},
        {"eval-every", 0, 0, WHOLE, &r->eval_every, "Steps between evaluations (an epoch)", "N"},
        {"patience", 0, 0, WHOLE, &r->patience, "Stop after N of them without gain (5)", "N"},
        {"dev-pairs", 0, 0, WHOLE, &r->dev_pairs, "The most that they use (4000)", "N"},
        {"seed", 0, 0, WHOLE, &r->seed, "Of weights, order and dropout (1)", "N"},
        {"recompute", 0, 0, FLAG, &s->recompute, "Trade time for memory, even if not short", NULL},
        {"checkpoint-every", 0, 0, REAL, &j->checkpoint_seconds, "Seconds between them (120)", "S"},
        {0},
    };
    g_auto(GStrv) words = repeat_list_options(argc, argv);
    int count = (int)g_strv_length(words);
    g_autofree char **copy = g_memdup2(words, sizeof *words * (count + 1)); // parsing drops words
    char **rest = copy;
    return qed_parse_options(&usage, options, qed_compute_entries(&s->compute), &count, &rest,
                             error);
}

// The defaults depend on a few of the options, so those are read first.
static bool choose_defaults(int argc, char **argv, qed_recipe *recipe, GError **error)
{
    g_auto(settings) s = {0};
    int is_paper = 0, architecture = 0;
    if (!parse(&s, argc, argv, error) ||
        !qed_parse_choice("--arch", s.architecture, (const char *[]){"bering"}, 1, &architecture,
                          error) ||
        !qed_parse_choice("--preset", s.preset, (const char *[]){"default", "paper"}, 2, &is_paper,
                          error))
        return false;
    if ((s.frozen && s.full) || (s.per_task && s.joint))
        return qed_fail(error, QED_ERROR_USAGE, "%s exclude each other",
                        s.joint && s.per_task ? "--per-task and --joint"
                                              : "--freeze-encoder and --full");
    if (s.job.init && (s.job.encoder || s.pooling || s.job.recipe.mix))
        return qed_fail(error, QED_ERROR_USAGE,
                        "--init brings its own --encoder, --pool and --mix; leave them out");
    if (!s.job.output || !s.job.dev || !(s.job.train || s.job.pretrain))
        return qed_fail(error, QED_ERROR_USAGE, "expected %s", usage.operands);
    const qed_tuning tuning = s.frozen             ? QED_TUNE_NOTHING
                              : s.full || is_paper ? QED_TUNE_ALL
                                                   : QED_TUNE_ADAPTER;
    *recipe = is_paper ? qed_paper_recipe() : qed_default_recipe(tuning);
    recipe->tuning = tuning;
    recipe->per_task = s.per_task || (recipe->per_task && !s.joint);
    int pooling = (int)recipe->pooling;
    const bool known =
        qed_parse_choice("--pool", s.pooling, qed_pooling_names, QED_POOLINGS, &pooling, error);
    recipe->pooling = (qed_pooling)pooling;
    return known;
}

static bool parse_pairs(settings *s, GError **error)
{
    s->job.pairs = s->langs ? g_strsplit(s->langs, ",", -1) : NULL;
    for (char **pair = s->job.pairs; pair && *pair; pair++) {
        char *parsed = qed_parse_pair(g_strstrip(*pair), error);
        if (!parsed)
            return false;
        g_free(*pair);
        *pair = parsed;
    }
    return true;
}

bool qed_command_train(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {
        .job = {.teacher_weight = 0.5, .checkpoint_seconds = 120, .observer = qed_console()}};
    if (!choose_defaults(argc, argv, &s.job.recipe, error) || !parse(&s, argc, argv, error) ||
        !parse_pairs(&s, error) || !qed_compute_open(&s.compute, error))
        return false;
    if (!(s.job.teacher_weight >= 0 && s.job.teacher_weight <= 1))
        return qed_fail(error, QED_ERROR_USAGE, "--teacher-weight must lie from 0 to 1");
    s.job.compute = s.compute.compute;
    s.job.recompute = s.recompute;
    return qed_train(&s.job, error);
}
