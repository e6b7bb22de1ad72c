#include "host/training/train.h"
#include "host/cli/commands.h"
#include "host/cli/launch.h"
#include "host/models/store.h"
#include "host/scoring/known_answers.h"

#include <string.h>

static const qed_usage usage = {
    .operands = "--train PREFIX... --dev PREFIX... -o MODEL",
    .summary =
        "Makes a model from labelled translations. A PREFIX names PREFIX.src and .mt with .hter,\n"
        ".tags and .source_tags, or with post-edits in PREFIX.pe, which are labelled first.\n"
        "The architecture bering adapts a pretrained encoder. ceqe needs no download and trains\n"
        "in minutes, but is less accurate. If it is interrupted, run the same command again: it\n"
        "goes on from its last checkpoint.",
    .examples = "Examples:\n"
                "  qed train --train data/train --dev data/dev --langs en-de -o my-model\n"
                "  qed train --init qed-base --train legal/train --dev legal/dev -o legal-model\n"
                "  qed train --freeze-encoder --train data/train --dev data/dev -o quick-model\n"
                "  qed train --arch ceqe --train data/train --dev data/dev -o small-model\n"
                "  mpirun -n 4 qed train --batch 64 --train data/train --dev data/dev -o my-model\n"
                "  qed train --preset paper --encoder FacebookAI/xlm-roberta-large \\\n"
                "      --pretrain made-up --train data/train --dev data/dev -o bering\n",
};

typedef struct {
    qed_training job;
    char *architecture, *preset, *langs, *pooling, *metric, *without;
    gboolean frozen, full, per_task, joint, recompute;
    qed_compute_options compute;
} settings;

static void settings_clear(settings *s)
{
    char **lists[] = {s->job.pretrain, s->job.train,    s->job.dev,
                      s->job.pairs,    s->job.teachers, s->job.parallel};
    char *texts[] = {s->job.output, s->job.encoder, s->job.init, s->architecture, s->preset,
                     s->langs,      s->pooling,     s->metric,   s->without,      s->job.encoding};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    qed_compute_options_clear(&s->compute);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, settings_clear)

// The option that `word` is, or begins with "=", if it takes a list.
static const char *list_option_in(const char *word)
{
    static const char *const lists[] = {"--pretrain", "--train", "--dev", "--parallel"};
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (g_str_equal(name, lists[i]))
            return lists[i];
    return NULL;
}

// The option parser takes one value at a time, so "--train a b" becomes "--train a --train b".
static GStrv repeat_list_options(int argc, char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *list = NULL;
    for (int i = 0; i < argc; i++) {
        if (argv[i][0] == '-')
            list = list_option_in(argv[i]);
        else if (list && !g_str_equal(list, argv[i - 1]))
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

// The options of one architecture, and then those of the device: an array of GOptionEntry.
static GArray *further_options(settings *s)
{
    qed_training *j = &s->job;
    qed_recipe *r = &j->recipe;
    const GOptionEntry options[] = {
        {"encoder", 0, 0, PATH, &j->encoder, "bering: default: " QED_DEFAULT_ENCODER, "NAME"},
        {"freeze-encoder", 0, 0, FLAG, &s->frozen, "bering: train only the heads: quickest", NULL},
        {"full", 0, 0, FLAG, &s->full, "bering: train all the layers' weights, not an adapter",
         NULL},
        {"rank", 0, 0, WHOLE, &r->rank, "bering: of a new adapter (16)", "N"},
        {"mix", 0, 0, WHOLE, &r->mix, "bering: the heads read the last N layers (half)", "N"},
        {"pool", 0, 0, TEXT, &s->pooling, "bering: HTER from the mean (default) or first token",
         "HOW"},
        {"recompute", 0, 0, FLAG, &s->recompute, "bering: trade time for memory, even if not short",
         NULL},
        {"parallel", 0, 0, LIST, &j->parallel,
         "ceqe: more text for its tables, in PREFIX.src and .ref", "PREFIX..."},
        {"without", 0, 0, TEXT, &s->without, "ceqe: some of conv,pos,features,extras,subwords",
         "PARTS"},
        {"units", 0, 0, WHOLE, &r->design.units, "ceqe: of the first GRU (200)", "N"},
        {"filters", 0, 0, WHOLE, &r->design.filters, "ceqe: of each width (64)", "N"},
        {"embedding", 0, 0, WHOLE, &r->design.embedding, "ceqe: a word's size (64)", "N"},
        {"vocabulary", 0, 0, WHOLE, &r->vocabulary, "ceqe: the most words (50000)", "N"},
        {"affix-rows", 0, 0, WHOLE, &r->design.affix_rows,
         "ceqe: embeddings for parts of words (16384)", "N"},
        {"table-size", 0, 0, REAL, &r->table_size, "ceqe: the most for aligner and n-grams (32)",
         "MIB"},
    };
    GArray *all = g_array_new(true, true, sizeof(GOptionEntry));
    g_array_append_vals(all, options, G_N_ELEMENTS(options));
    for (const GOptionEntry *each = qed_compute_entries(&s->compute); each->long_name; each++)
        g_array_append_vals(all, each, 1);
    return all;
}

static bool parse(settings *s, int argc, char **argv, GError **error)
{
    qed_training *j = &s->job;
    qed_recipe *r = &j->recipe;
    const GOptionEntry options[] = {
        {"train", 0, 0, LIST, &j->train, "Sets with human labels", "PREFIX..."},
        {"pretrain", 0, 0, LIST, &j->pretrain, "Artificial sets for a first phase", "PREFIX..."},
        {"dev", 0, 0, LIST, &j->dev, "Sets that choose the best epoch and thresholds", "PREFIX..."},
        {"output", 'o', 0, PATH, &j->output, "The model's folder", "MODEL"},
        {"encoding", 0, 0, TEXT, &j->encoding, "Of the sets' files (default: UTF-8)", "NAME"},
        {"arch", 0, 0, TEXT, &s->architecture, "bering (default) or ceqe", "NAME"},
        {"init", 0, 0, PATH, &j->init, "Go on from this model", "MODEL"},
        {"langs", 0, 0, TEXT, &s->langs, "The language pairs, such as en-de,en-zh", "PAIRS"},
        {"preset", 0, 0, TEXT, &s->preset, "default, paper for its settings, or chip (ceqe)",
         "NAME"},
        {"per-task", 0, 0, FLAG, &s->per_task, "One member each for HTER, MT and source", NULL},
        {"joint", 0, 0, FLAG, &s->joint, "One member for all (default)", NULL},
        {"teacher", 0, 0, LIST, &j->teachers, "Also learn from this model's results", "MODEL"},
        {"teacher-weight", 0, 0, REAL, &j->teacher_weight, "Its share of a target (0.5)", "W"},
        {"epochs", 0, 0, REAL, &r->epochs, "Passes over --train (3; frozen 8; ceqe 4)", "N"},
        {"pretrain-epochs", 0, 0, REAL, &r->pretrain_epochs, "Passes over --pretrain (1)", "N"},
        {"batch", 0, 0, WHOLE, &r->batch, "Pairs in a step (16; frozen 32; ceqe 36)", "N"},
        {"rate", 0, 0, REAL, &r->rate, "The learning rate (3e-4; full 3e-5; ceqe 6e-4)", "R"},
        {"head-rate", 0, 0, REAL, &r->head_rate, "The heads' (3e-4; frozen 1e-3; ceqe 1.5e-3)",
         "R"},
        {"warm-up", 0, 0, REAL, &r->warm_up, "Share of steps in which they rise (0.06)", "S"},
        {"decay", 0, 0, REAL, &r->decay, "Keep them, but times F whenever dev gets worse", "F"},
        {"clip", 0, 0, REAL, &r->clip, "The gradient's greatest norm (5)", "N"},
        {"dropout", 0, 0, REAL, &r->dropout, "Its rate (0.05; frozen 0.1; ceqe 0.3)", "P"},
        {"bad-weight", 0, 0, REAL, &r->bad_weight, "Of BAD tags in the loss (1)", "W"},
        {"balance", 0, 0, REAL, &r->balance, "Raise it in sets with few BAD tags: 0 (default) to 1",
         "B"},
        {"hter-weight", 0, 0, REAL, &r->hter_weight, "Of HTER in the loss (5; ceqe 1)", "W"},
        {"eval-every", 0, 0, WHOLE, &r->eval_every, "Steps between evaluations (an epoch)", "N"},
        {"metric", 0, 0, TEXT, &s->metric,
         "Of MT words on dev: mcc (default), f1-mult (ceqe) or pooled-mcc", "M"},
        {"patience", 0, 0, WHOLE, &r->patience, "Stop after N of them without gain (5)", "N"},
        {"dev-pairs", 0, 0, WHOLE, &r->dev_pairs, "The most that they use (4000)", "N"},
        {"seed", 0, 0, WHOLE, &r->seed, "Of weights, order and dropout (1)", "N"},
        {"checkpoint-every", 0, 0, REAL, &j->checkpoint_seconds, "Seconds between them (120)", "S"},
        {0},
    };
    g_autoptr(GArray) further = further_options(s);
    g_auto(GStrv) words = repeat_list_options(argc, argv);
    int count = (int)g_strv_length(words);
    g_autofree char **copy = g_memdup2(words, sizeof *words * (count + 1)); // parsing drops words
    char **rest = copy;
    return qed_parse_options(&usage, options, (GOptionEntry *)further->data, &count, &rest, error);
}

// A model to go on from has its own.
static bool choose_architecture(const settings *s, int *architecture, GError **error)
{
    g_autoptr(qed_model) init = s->job.init ? qed_model_describe(s->job.init, NULL) : NULL;
    *architecture = (int)(init ? qed_first_member(init)->architecture : QED_BERING);
    return qed_parse_choice("--arch", s->architecture, qed_architecture_names, QED_CHIP,
                            architecture, error);
}

// `s` was parsed with no defaults, so what is set was given.
static bool check_combination(const settings *s, int architecture, GError **error)
{
    const qed_recipe *r = &s->job.recipe;
    const bool shapes_bering = s->job.encoder || s->pooling || r->mix;
    const bool shapes_ceqe = s->job.parallel || s->without || r->vocabulary || r->table_size > 0 ||
                             memcmp(&r->design, &(qed_ceqe_design){0}, sizeof r->design) != 0;
    if ((s->frozen && s->full) || (s->per_task && s->joint))
        return qed_fail(error, QED_ERROR_USAGE, "%s exclude each other",
                        s->joint && s->per_task ? "--per-task and --joint"
                                                : "--freeze-encoder and --full");
    if (architecture == QED_CEQE ? shapes_bering || s->frozen || s->full || s->recompute || r->rank
                                 : shapes_ceqe)
        return qed_fail(
            error, QED_ERROR_USAGE, "the options that --help marks '%s' do not apply to --arch %s",
            qed_architecture_names[!architecture], qed_architecture_names[architecture]);
    if (r->rank && (s->frozen || s->full))
        return qed_fail(error, QED_ERROR_USAGE, "--rank sizes an adapter, and %s trains none",
                        s->full ? "--full" : "--freeze-encoder");
    if (s->job.teacher_weight != 0 && !s->job.teachers)
        return qed_fail(error, QED_ERROR_USAGE, "--teacher-weight needs a --teacher");
    if (s->job.init && (shapes_bering || shapes_ceqe))
        return qed_fail(error, QED_ERROR_USAGE, "--init brings its own %s; leave them out",
                        shapes_ceqe ? "sizes, parts and tables" : "--encoder, --pool and --mix");
    return (s->job.output && s->job.dev && (s->job.train || s->job.pretrain)) ||
           qed_fail(error, QED_ERROR_USAGE, "expected %s", usage.operands);
}

// The defaults depend on a few of the options, so those are read first.
static bool choose_defaults(int argc, char **argv, qed_recipe *recipe, GError **error)
{
    g_auto(settings) s = {0};
    enum { USUAL, PAPER, CHIP, PRESETS };
    int preset = USUAL, architecture = 0;
    if (!parse(&s, argc, argv, error) || !choose_architecture(&s, &architecture, error) ||
        !qed_parse_choice("--preset", s.preset, (const char *[]){"default", "paper", "chip"},
                          PRESETS, &preset, error) ||
        !check_combination(&s, architecture, error))
        return false;
    const bool is_paper = preset == PAPER;
    if (architecture == QED_CHIP)
        return qed_fail(error, QED_ERROR_USAGE, "--init cannot go on from a chip's image");
    if (preset == CHIP && architecture != QED_CEQE)
        return qed_fail(error, QED_ERROR_USAGE, "--preset chip needs --arch ceqe");
    if (architecture == QED_CEQE) {
        *recipe = is_paper         ? qed_paper_ceqe_recipe()
                  : preset == CHIP ? qed_chip_ceqe_recipe()
                                   : qed_default_ceqe_recipe();
    } else {
        const qed_tuning tuning = s.frozen             ? QED_TUNE_NOTHING
                                  : s.full || is_paper ? QED_TUNE_ALL
                                                       : QED_TUNE_ADAPTER;
        *recipe = is_paper ? qed_paper_recipe() : qed_default_recipe(tuning);
        recipe->tuning = tuning;
    }
    recipe->per_task = s.per_task || (recipe->per_task && !s.joint);
    return true;
}

static bool leave_parts_out(const char *list, qed_ceqe_design *design, GError **error)
{
    static const char *const names[] = {"conv", "pos", "features", "extras", "subwords"};
    int *const sizes[] = {&design->filters, &design->pos_embedding, &design->baseline_features,
                          &design->own_features, &design->affix_rows};
    g_auto(GStrv) parts = g_strsplit(list ? list : "", ",", -1);
    for (char **part = parts; *part; part++) {
        int index = 0;
        if (!qed_parse_choice("--without", g_strstrip(*part), names, G_N_ELEMENTS(names), &index,
                              error))
            return false;
        *sizes[index] = 0;
    }
    return true;
}

static bool parse_choices(settings *s, GError **error)
{
    qed_recipe *recipe = &s->job.recipe;
    int pooling = (int)recipe->pooling, metric = (int)recipe->metric;
    const bool known =
        qed_parse_choice("--pool", s->pooling, qed_pooling_names, QED_POOLINGS, &pooling, error) &&
        qed_parse_choice("--metric", s->metric, (const char *[]){"mcc", "f1-mult", "pooled-mcc"},
                         QED_WORD_METRICS, &metric, error) &&
        leave_parts_out(s->without, &recipe->design, error);
    recipe->pooling = (qed_pooling)pooling;
    recipe->metric = (qed_word_metric)metric;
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

// The model is whole without it.
static void record_probe(const qed_training *job)
{
    g_autoptr(GError) cause = NULL;
    if (!qed_record_known_answers(job->output, job->compute.device, &cause))
        qed_report_notice(job->observer, "no probe is recorded for the daemon: %s", cause->message);
}

static bool open_and_train(settings *s, GError **error)
{
    if (!qed_open_rank_device(&s->compute, &s->job.ranks, error))
        return false;
    s->job.compute = s->compute.compute;
    if (!qed_is_first_rank(&s->job.ranks))
        s->job.observer = NULL;
    if (!qed_train(&s->job, error))
        return false;
    if (qed_is_first_rank(&s->job.ranks))
        record_probe(&s->job);
    return true;
}

bool qed_command_train(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {
        .job = {.teacher_weight = 0.5, .checkpoint_seconds = 120, .observer = qed_console()}};
    if (!choose_defaults(argc, argv, &s.job.recipe, error) || !parse(&s, argc, argv, error) ||
        !parse_choices(&s, error) || !parse_pairs(&s, error))
        return false;
    if (!(s.job.teacher_weight >= 0 && s.job.teacher_weight <= 1))
        return qed_fail(error, QED_ERROR_USAGE, "--teacher-weight must lie from 0 to 1");
    s.job.recompute = s.recompute;
    if (!qed_join_launch(&s.job.ranks, error))
        return false;
    const bool done = open_and_train(&s, error);
    if (!done && s.job.ranks.count > 1)
        g_prefix_error(error, "rank %d: ", s.job.ranks.rank);
    return done;
}
