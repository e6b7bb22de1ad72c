#include "host/jobs/job.h"

#include "host/jobs/draft.h"
#include "host/jobs/inputs.h"

struct qed_job {
    qed_job_options options;
    const qed_output_format *format;
    char *record_path;
    json_t *inputs;
    qed_record progress;
    qed_shard_reader *reader;
    qed_draft *draft;
    qed_writer *writer; // the draft's; NULL unless there are rows to score
    GTimer *since_save;
};

static bool is_special_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static const qed_output_format *check_output(const qed_output *output, GError **error)
{
    if (output->path && !g_str_equal(output->path, "-")) {
        // Held open, it would leave a temporary file on NFS at every kill.
        g_autoptr(qed_writer) trial = qed_writer_open(output, error);
        if (!trial)
            return NULL;
        g_autofree char *first = qed_output_file(qed_writer_format(trial), output->path, 0);
        if (!is_special_file(first))
            return qed_writer_format(trial);
    }
    qed_fail(error, QED_ERROR_USAGE, "--shard and --resume write to a file: give -o OUT");
    return NULL;
}

qed_job *qed_job_open(const qed_job_options *options, GError **error)
{
    const qed_output *output = &options->output;
    g_autoptr(qed_job) job = g_new(qed_job, 1);
    *job = (qed_job){
        .options = *options, .progress.shard = options->shard, .since_save = g_timer_new()};
    if (!(job->inputs = qed_describe_input(output->input, error)) ||
        !(job->format = check_output(output, error)) ||
        !(job->draft = qed_draft_open(output->path, job->format, error)) ||
        !(job->reader = qed_shard_reader_open(output->input, options->shard, error)))
        return NULL;
    job->record_path = g_strconcat(output->path, QED_RECORD_SUFFIX, NULL);
    job->progress.settings = json_copy(job->inputs);
    qed_job_set(job, "--format", job->format->name);
    qed_job_set(job, "version of qed", QED_VERSION);
    return g_steal_pointer(&job);
}

void qed_job_free(qed_job *job)
{
    if (!job)
        return;
    if (job->writer && job->progress.rows > 0)
        qed_draft_save(job->draft, job->progress, NULL);
    qed_draft_free(job->draft);
    qed_shard_reader_free(job->reader);
    qed_record_clear(&job->progress);
    json_decref(job->inputs);
    g_timer_destroy(job->since_save);
    g_free(job->record_path);
    g_free(job);
}

void qed_job_set(qed_job *job, const char *name, const char *value)
{
    qed_put_setting(job->progress.settings, name, value);
}

// `earlier` was read from `place`.
static bool check_same_job(const qed_job *job, const qed_record *earlier, const char *place,
                           GError **error)
{
    const qed_shard then = earlier->shard, now = job->progress.shard;
    g_autofree char *difference =
        then.number == now.number && then.count == now.count
            ? qed_settings_difference(earlier->settings, job->progress.settings)
            : g_strdup_printf("--shard (%d/%d, not %d/%d)", then.number, then.count, now.number,
                              now.count);
    return !difference ||
           qed_fail(error, QED_ERROR_INPUT,
                    "cannot resume: %s was made with another %s; remove it to start again", place,
                    difference);
}

// A job may be killed just after its end, and an array is submitted again as a whole.
static bool look_for_finished(const qed_job *job, bool *is_finished, GError **error)
{
    const char *output = job->options.output.path;
    g_auto(qed_record) record = {0};
    *is_finished = job->options.resume && qed_record_load(&record, job->record_path, NULL) &&
                   qed_record_check_output(&record, output, NULL);
    if (!*is_finished)
        return true;
    if (!check_same_job(job, &record, job->record_path, error))
        return false;
    qed_report_notice(job->options.observer, "%s is finished already", output);
    return true;
}

static bool go_on_from(qed_job *job, const qed_record *saved, GError **error)
{
    const char *folder = qed_draft_folder(job->draft);
    if (!job->options.resume)
        return qed_fail(error, QED_ERROR_INPUT,
                        "%s holds %zu rows of an earlier run; go on with --resume, or remove it",
                        folder, saved->rows);
    if (!check_same_job(job, saved, folder, error))
        return false;
    for (; job->progress.rows < saved->rows; job->progress.rows++) {
        g_auto(qed_segment) scored = {0};
        const qed_read read = qed_shard_reader_next(job->reader, &scored, error);
        if (read == QED_READ_END)
            qed_fail(error, QED_ERROR_INPUT, "%s has more rows than the input; remove it", folder);
        if (read != QED_READ_ROW)
            return false;
    }
    qed_report_notice(job->options.observer, "going on after %zu rows", saved->rows);
    return true;
}

bool qed_job_begin(qed_job *job, GError **error)
{
    const qed_record *saved = qed_draft_found(job->draft);
    bool is_finished = false;
    if (!(saved ? go_on_from(job, saved, error) : look_for_finished(job, &is_finished, error)))
        return false;
    g_timer_start(job->since_save);
    return is_finished || (job->writer = qed_draft_continue(job->draft, error));
}

qed_read qed_job_next(qed_job *job, qed_segment *segment, GError **error)
{
    return job->writer ? qed_shard_reader_next(job->reader, segment, error) : QED_READ_END;
}

double qed_job_progress(const qed_job *job)
{
    return qed_shard_reader_progress(job->reader);
}

bool qed_job_add(qed_job *job, const char *model, const qed_result *result, GError **error)
{
    if (!qed_writer_add(job->writer, model, result, error))
        return false;
    job->progress.rows++;
    if (g_timer_elapsed(job->since_save, NULL) < job->options.checkpoint_seconds)
        return true;
    const bool saved = qed_draft_save(job->draft, job->progress, error);
    g_timer_start(job->since_save);
    return saved;
}

static void discard_draft(qed_job *job)
{
    qed_draft_discard(job->draft);
    job->writer = NULL;
}

static bool check_input_unchanged(qed_job *job, GError **error)
{
    g_autoptr(json_t) now = qed_describe_input(job->options.output.input, error);
    if (!now)
        return false;
    if (json_equal(now, job->inputs))
        return true;
    discard_draft(job); // its rows may be of either version
    return qed_fail(error, QED_ERROR_INPUT, "the input changed while it was being scored");
}

static bool save_record(qed_job *job, GError **error)
{
    job->progress.files = qed_output_digests(job->format, job->options.output.path, error);
    return job->progress.files && qed_record_save(&job->progress, job->record_path, error);
}

// The draft goes last, so a run that is killed in here only has to do this again.
bool qed_job_finish(qed_job *job, GError **error)
{
    if (!job->writer)
        return true;
    if (!check_input_unchanged(job, error) || !qed_draft_save(job->draft, job->progress, error))
        return false;
    g_autoptr(qed_writer) output = qed_writer_open(&job->options.output, error);
    if (!output || !qed_draft_copy(job->draft, output, error) ||
        !qed_writer_finish(output, error) || !save_record(job, error))
        return false;
    discard_draft(job);
    return true;
}
