#include "host/cli/annotation_options.h"
#include "host/cli/commands.h"
#include "host/cli/score_loops.h"
#include "host/models/store.h"

#include <string.h>
#include <unistd.h>

static const qed_usage usage = {
    .operands = "(FILE | -s SRC -t MT)",
    .summary =
        "Estimates, for each source and its machine translation, the HTER and which words, gaps\n"
        "and source words are BAD. HTER is the share of the translation that needs editing, from\n"
        "0 to 1: lower is better. FILE is a TSV, CSV or JSONL file, or - for standard input.",
    .examples = "Examples:\n"
                "  qed score docs/examples/en-de.tsv\n"
                "  qed score -s manual.en -t manual.de -o scores.jsonl\n"
                "  printf 'Good morning.\\tGuten Morgen.\\n' | qed score - --format text\n"
                "  qed score crawl.tsv --on-error flag -o scores.tsv\n"
                "  qed score crawl.tsv --device 0 --device 1\n"
                "  qed score crawl.tsv --server local\n"
                "  qed score crawl.tsv --shard 3/8 --resume -o parts/3.jsonl\n"
                "  qed score -s dev.src -t dev.mt --pretokenized --format wmt -o predicted\n",
    .max_operands = 1,
};

typedef struct {
    char *src, *mt, *out, *format, *encoding, *on_error, *langs, *shard;
    char *annotations[QED_ANNOTATION_FILES];
    gboolean pretokenized, resume;
    double checkpoint_seconds;
    qed_scoring_options scoring;
} settings;

static void settings_clear(settings *s)
{
    char *texts[] = {s->src,      s->mt,       s->out,   s->format,
                     s->encoding, s->on_error, s->langs, s->shard};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (int i = 0; i < QED_ANNOTATION_FILES; i++)
        g_free(s->annotations[i]);
    qed_scoring_options_clear(&s->scoring);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, settings_clear)

static bool parse(settings *s, int argc, char **argv, qed_input *input, GError **error)
{
    const GOptionEntry options[] = {
        {"model", 'm', 0, G_OPTION_ARG_FILENAME_ARRAY, &s->scoring.models,
         "A shipped model or a folder (default: " QED_DEFAULT_MODEL "); several make an ensemble",
         "MODEL"},
        {"src", 's', 0, G_OPTION_ARG_FILENAME, &s->src, "Sources, one a line", "SRC"},
        {"mt", 't', 0, G_OPTION_ARG_FILENAME, &s->mt, "Their translations, line for line", "MT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &s->out, "Write here, not to standard output",
         "OUT"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &s->format,
         "text, jsonl, tsv or wmt (default: by OUT's extension; text on a terminal, else jsonl)",
         "F"},
        {"pretokenized", 0, 0, G_OPTION_ARG_NONE, &s->pretokenized,
         "Take blank-separated words as they stand", NULL},
        {"langs", 0, 0, G_OPTION_ARG_STRING, &s->langs,
         "The languages, such as en-de: flags the rows if the model was not trained on them",
         "PAIR"},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &s->encoding,
         "Of the input (default: UTF-8, or what a byte-order mark says)", "NAME"},
        {"on-error", 0, 0, G_OPTION_ARG_STRING, &s->on_error,
         "At a bad line: stop (default), or flag its row and go on", "WHAT"},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &s->shard,
         "Score only the Ith of N parts, for 'qed merge' to join", "I/N"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &s->resume,
         "Keep the rows so far beside OUT, and go on from those of a run that was killed", NULL},
        {"checkpoint-every", 0, 0, G_OPTION_ARG_DOUBLE, &s->checkpoint_seconds,
         "The most work that --shard or --resume loses in a kill (default: 10)", "SECONDS"},
        QED_ANNOTATION_ENTRIES(s->annotations),
        QED_PARTITION_ENTRY(&s->scoring.partition),
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &s->scoring.server,
         "Let the daemon at this address score; " QED_OWN_DAEMON " is your own", "ADDR"},
        QED_KEY_ENTRIES(&s->scoring.keys),
        {"wait", 0, 0, G_OPTION_ARG_DOUBLE, &s->scoring.wait,
         "For a daemon that is away (default: 10 at the start, then 60)", "SECONDS"},
        {0},
    };
    int flag = 0;
    if (!qed_parse_options(&usage, options, qed_compute_entries(&s->scoring.compute), &argc, &argv,
                           error) ||
        !qed_parse_choice("--on-error", s->on_error, (const char *[]){"stop", "flag"}, 2, &flag,
                          error))
        return false;
    s->scoring.input = input;
    const bool is_piped = argc == 1 && !s->src && !s->mt && !isatty(STDIN_FILENO);
    *input = (qed_input){
        .path = is_piped   ? "-"
                : argc > 1 ? argv[1]
                           : NULL,
        .src_path = s->src,
        .mt_path = s->mt,
        .encoding = s->encoding,
        .flag_bad_rows = flag,
    };
    memcpy(input->annotation_paths, s->annotations, sizeof s->annotations);
    return true;
}

// On a farm, a node that lacks the encoder must not quietly score with another model.
static bool check_shard_model(const qed_scoring_options *scoring, GError **error)
{
    return scoring->models || scoring->server ||
           g_str_equal(qed_default_model(NULL), QED_DEFAULT_MODEL) ||
           qed_fail(error, QED_ERROR_USAGE,
                    "a shard never falls back to " QED_OFFLINE_MODEL
                    "; name a model with -m, or run 'qed pull' for " QED_DEFAULT_MODEL);
}

bool qed_command_score(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {.checkpoint_seconds = 10};
    qed_input input;
    if (!parse(&s, argc, argv, &input, error))
        return false;
    g_autofree char *pair = s.langs ? qed_parse_pair(s.langs, error) : NULL;
    if (s.langs && !pair)
        return false;
    const qed_scorer_options text = {.pretokenized = s.pretokenized, .pair = pair};
    qed_job_options job = {.output = {s.out, s.format, &input},
                           .shard = {1, 1},
                           .resume = s.resume,
                           .checkpoint_seconds = s.checkpoint_seconds,
                           .observer = qed_console()};
    if (!qed_check_seconds("--checkpoint-every", s.checkpoint_seconds, 0, error) ||
        (s.shard &&
         !(qed_parse_shard(s.shard, &job.shard, error) && check_shard_model(&s.scoring, error))))
        return false;
    return s.shard || s.resume ? qed_score_job(&job, &s.scoring, text, error)
                               : qed_score_stream(&job.output, &s.scoring, text, error);
}
