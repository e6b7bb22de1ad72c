#include "host/formats/reader.h"

#include "host/formats/extension.h"
#include "host/formats/in/source.h"

#include <string.h>

struct qed_reader {
    qed_source source;
    qed_annotation_reader *annotations;
    bool flag_bad_rows;
    size_t rows;
    // What qed_reader_would_wait() has read ahead; QED_STEP_AGAIN if nothing.
    qed_step ahead;
    qed_segment row;
    GError *failure;
};

static const qed_input_format *const FORMATS[] = {&qed_tsv_input, &qed_csv_input, &qed_jsonl_input};

// Hands over to the format that the first line shows.
static qed_step sniff(qed_source *source, G_GNUC_UNUSED qed_segment *row, GError **error)
{
    qed_line line;
    const qed_step status = qed_source_next_line(source, &line, error);
    if (status != QED_STEP_ROW)
        return status;
    if (!qed_line_is_blank(&line)) {
        source->format = qed_looks_like_json(line.text) ? &qed_jsonl_input : &qed_tsv_input;
        qed_lines_put_back(source->lines, &line);
    }
    return QED_STEP_AGAIN;
}

static bool choose_format(qed_source *source, const char *path, GError **error)
{
    static const qed_input_format unknown = {.step = sniff};
    source->format = &unknown;
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (qed_has_extension(path, FORMATS[i]->extensions))
            source->format = FORMATS[i];
    if (source->format == &unknown && qed_extension_names_format(path))
        return qed_fail(error, QED_ERROR_INPUT,
                        "%s: cannot read %s files; give TSV, CSV, JSONL or two parallel text files",
                        qed_lines_name(source->lines), strrchr(path, '.'));
    return true;
}

static bool check_paths(const qed_input *input, GError **error)
{
    if (input->path ? input->src_path || input->mt_path : !input->src_path || !input->mt_path)
        return qed_fail(error, QED_ERROR_USAGE,
                        "give either one file of pairs, or both -s SRC and -t MT");
    if (!input->path && strcmp(input->src_path, "-") == 0 && strcmp(input->mt_path, "-") == 0)
        return qed_fail(error, QED_ERROR_USAGE, "only one of -s and -t can be standard input");
    return true;
}

qed_reader *qed_reader_open(const qed_input *input, GError **error)
{
    if (!check_paths(input, error))
        return NULL;
    g_autoptr(qed_reader) reader = g_new0(qed_reader, 1);
    reader->flag_bad_rows = input->flag_bad_rows;
    reader->ahead = QED_STEP_AGAIN;
    qed_source *source = &reader->source;
    source->may_wait = true;
    source->lines =
        qed_lines_open(input->path ? input->path : input->src_path, input->encoding, error);
    const bool started = source->lines && (input->path ? choose_format(source, input->path, error)
                                                       : qed_parallel_start(source, input, error));
    if (started)
        reader->annotations =
            qed_annotation_reader_open(input->annotation_paths, input->encoding, error);
    return reader->annotations ? g_steal_pointer(&reader) : NULL;
}

void qed_reader_free(qed_reader *reader)
{
    if (!reader)
        return;
    if (reader->source.state)
        reader->source.format->free_state(reader->source.state);
    qed_lines_free(reader->source.lines);
    qed_annotation_reader_free(reader->annotations);
    qed_segment_clear(&reader->row);
    g_clear_error(&reader->failure);
    g_free(reader);
}

static void read_ahead(qed_reader *reader, bool may_wait)
{
    qed_source *source = &reader->source;
    source->may_wait = may_wait;
    if (reader->ahead == QED_STEP_WAIT)
        reader->ahead = QED_STEP_AGAIN;
    while (reader->ahead == QED_STEP_AGAIN)
        reader->ahead = source->format->step(source, &reader->row, &reader->failure);
    if (reader->ahead == QED_STEP_ROW && reader->row.problem && !reader->flag_bad_rows) {
        qed_fail(&reader->failure, QED_ERROR_INPUT, "%s", reader->row.problem);
        reader->ahead = QED_STEP_FAILED;
    }
}

static void fill_in(qed_segment *row, size_t number)
{
    if (!row->id || !row->id[0]) {
        g_free(row->id);
        row->id = g_strdup_printf("%zu", number);
    }
    if (!row->src)
        row->src = g_strdup("");
    if (!row->mt)
        row->mt = g_strdup("");
}

qed_read qed_reader_next(qed_reader *reader, qed_segment *segment, GError **error)
{
    read_ahead(reader, true);
    if (reader->ahead == QED_STEP_FAILED)
        g_propagate_error(error, g_error_copy(reader->failure));
    if (reader->ahead == QED_STEP_END && !qed_annotation_reader_finish(reader->annotations, error))
        return QED_READ_FAILED;
    if (reader->ahead != QED_STEP_ROW)
        return (qed_read)reader->ahead;
    qed_segment *row = &reader->row;
    fill_in(row, ++reader->rows);
    if (!qed_annotation_reader_next(reader->annotations, row->src, row->mt, &row->annotations,
                                    error))
        return QED_READ_FAILED;
    *segment = *row;
    *row = (qed_segment){0};
    reader->ahead = QED_STEP_AGAIN;
    return QED_READ_ROW;
}

bool qed_reader_would_wait(qed_reader *reader)
{
    read_ahead(reader, false);
    return reader->ahead == QED_STEP_WAIT;
}

double qed_reader_progress(const qed_reader *reader)
{
    return qed_lines_progress(reader->source.lines);
}
