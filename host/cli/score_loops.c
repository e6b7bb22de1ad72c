#include "host/cli/score_loops.h"

#include <unistd.h>

typedef struct {
    qed_scoring *scorer;
    qed_job *job; // or else these two:
    qed_reader *reader;
    qed_writer *writer;
    size_t rows, bad_rows;
    bool rows_on_screen; // they show the progress themselves
} loop;

static void loop_clear(loop *l)
{
    g_clear_pointer(&l->scorer, qed_scoring_free);
    qed_job_free(l->job);
    qed_writer_free(l->writer);
    qed_reader_free(l->reader);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(loop, loop_clear)

static bool write_row(void *context, const qed_result *result, GError **error)
{
    loop *l = context;
    l->rows++;
    l->bad_rows += result->segment.problem != NULL;
    if (!l->rows_on_screen)
        qed_report_progress(qed_console(), "scoring",
                            l->job ? qed_job_progress(l->job) : qed_reader_progress(l->reader),
                            (double)l->rows, "pairs");
    const char *model = qed_scoring_name(l->scorer);
    return l->job ? qed_job_add(l->job, model, result, error)
                  : qed_writer_add(l->writer, model, result, error);
}

static bool start(loop *l, qed_scoring_options *scoring, qed_scorer_options text, GError **error)
{
    text.deliver = write_row;
    text.context = l;
    l->scorer = qed_scoring_start(scoring, text, error);
    return l->scorer != NULL;
}

static qed_read next_row(loop *l, qed_segment *segment, GError **error)
{
    if (l->job)
        return qed_job_next(l->job, segment, error);
    if (qed_reader_would_wait(l->reader) &&
        !(qed_scoring_flush(l->scorer, error) && qed_writer_flush(l->writer, error)))
        return QED_READ_FAILED;
    return qed_reader_next(l->reader, segment, error);
}

static bool score_all(loop *l, GError **error)
{
    qed_segment segment;
    for (qed_read read; (read = next_row(l, &segment, error)) != QED_READ_END;)
        if (read == QED_READ_FAILED || !qed_scoring_add(l->scorer, &segment, error))
            return false;
    if (!qed_scoring_flush(l->scorer, error) ||
        !(l->job ? qed_job_finish(l->job, error) : qed_writer_finish(l->writer, error)))
        return false;
    if (l->bad_rows > 0)
        qed_report_notice(qed_console(),
                          "%zu of %zu rows could not be read and are flagged bad_input",
                          l->bad_rows, l->rows);
    return true;
}

bool qed_score_stream(const qed_output *output, qed_scoring_options *scoring,
                      qed_scorer_options text, GError **error)
{
    g_auto(loop) l = {.rows_on_screen = !output->path && isatty(STDOUT_FILENO)};
    return (l.reader = qed_reader_open(output->input, error)) &&
           (l.writer = qed_writer_open(output, error)) && start(&l, scoring, text, error) &&
           score_all(&l, error);
}

// Not who does the work: a job may begin on one node, and end on another or through a daemon.
static void describe_scoring(const loop *l, const qed_scoring_options *scoring,
                             qed_scorer_options text)
{
    g_autofree char *fingerprint = qed_scoring_fingerprint(l->scorer);
    g_autofree char *model = g_strjoin(" ", qed_scoring_name(l->scorer), fingerprint, NULL);
    g_autofree char *precision = qed_scoring_precision(l->scorer);
    qed_job_set(l->job, "model", model);
    qed_job_set(l->job, "--gemm", qed_gemm_names[scoring->compute.compute.gemm]);
    qed_job_set(l->job, "--precision", precision);
    qed_job_set(l->job, "--pretokenized", text.pretokenized ? "on" : "off");
    qed_job_set(l->job, "--langs", text.pair);
}

bool qed_score_job(const qed_job_options *options, qed_scoring_options *scoring,
                   qed_scorer_options text, GError **error)
{
    g_auto(loop) l = {.job = qed_job_open(options, error)};
    scoring->one_version = true;
    if (!l.job || !start(&l, scoring, text, error))
        return false;
    describe_scoring(&l, scoring, text);
    return qed_job_begin(l.job, error) && score_all(&l, error);
}
