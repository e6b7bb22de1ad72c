#include "host/cli/annotation_options.h"
#include "host/cli/commands.h"
#include "host/cli/scoring.h"
#include "host/formats/writer.h"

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
                "  qed score -s dev.src -t dev.mt --pretokenized --format wmt -o predicted\n",
    .max_operands = 1,
};

typedef struct {
    char *src, *mt, *out, *format, *encoding, *on_error, *langs;
    char *annotations[QED_ANNOTATION_FILES];
    gboolean pretokenized;
    qed_scoring_options scoring;
} settings;

static void settings_clear(settings *s)
{
    char *texts[] = {s->src, s->mt, s->out, s->format, s->encoding, s->on_error, s->langs};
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

typedef struct {
    qed_reader *reader;
    qed_scoring *scorer;
    qed_writer *writer;
    size_t rows, bad_rows;
    bool rows_on_screen; // they show the progress themselves
} stream;

static bool write_row(void *context, const qed_result *result, GError **error)
{
    stream *s = context;
    s->rows++;
    s->bad_rows += result->segment.problem != NULL;
    if (!s->rows_on_screen)
        qed_report_progress(qed_console(), "scoring", qed_reader_progress(s->reader),
                            (double)s->rows, "pairs");
    return qed_writer_add(s->writer, qed_scoring_name(s->scorer), result, error);
}

static bool score_all(stream *s, GError **error)
{
    for (;;) {
        if (qed_reader_would_wait(s->reader) &&
            !(qed_scoring_flush(s->scorer, error) && qed_writer_flush(s->writer, error)))
            return false;
        qed_segment segment;
        const qed_read read = qed_reader_next(s->reader, &segment, error);
        if (read == QED_READ_END)
            break;
        if (read == QED_READ_FAILED || !qed_scoring_add(s->scorer, &segment, error))
            return false;
    }
    if (!qed_scoring_flush(s->scorer, error) || !qed_writer_finish(s->writer, error))
        return false;
    if (s->bad_rows > 0)
        qed_report_notice(qed_console(),
                          "%zu of %zu rows could not be read and are flagged bad_input",
                          s->bad_rows, s->rows);
    return true;
}

bool qed_command_score(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {0};
    qed_input input;
    if (!parse(&s, argc, argv, &input, error))
        return false;
    g_autofree char *pair = s.langs ? qed_parse_pair(s.langs, error) : NULL;
    g_autoptr(qed_reader) reader = s.langs && !pair ? NULL : qed_reader_open(&input, error);
    g_autoptr(qed_writer) writer =
        reader ? qed_writer_open(&(qed_output){s.out, s.format, &input}, error) : NULL;
    if (!writer)
        return false;

    stream rows = {reader, NULL, writer, 0, 0, !s.out && isatty(STDOUT_FILENO)};
    const qed_scorer_options job = {
        .pretokenized = s.pretokenized, .pair = pair, .deliver = write_row, .context = &rows};
    g_autoptr(qed_scoring) scorer = qed_scoring_start(&s.scoring, job, error);
    rows.scorer = scorer;
    return scorer && score_all(&rows, error);
}
