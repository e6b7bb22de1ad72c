// Two files, line for line. Blank lines are rows here.
#include "host/formats/in/source.h"

static bool count_lines_left(qed_lines *lines, size_t *count, GError **error)
{
    qed_line line;
    qed_read status;
    while ((status = qed_lines_next(lines, &line, error)) == QED_READ_ROW)
        ++*count;
    return status == QED_READ_END;
}

// `longer` has just given `extra`, the first line that the other file lacks.
static qed_step fail_unequal(qed_source *source, qed_lines *longer, const qed_line *extra,
                             GError **error)
{
    const size_t fewer = extra->number - 1;
    size_t more = extra->number;
    if (!count_lines_left(longer, &more, error))
        return QED_STEP_FAILED;
    const size_t src_count = longer == source->lines ? more : fewer;
    const size_t mt_count = longer == source->lines ? fewer : more;
    qed_fail(error, QED_ERROR_INPUT,
             "%s has %zu line%s but %s has %zu; they must match line for line",
             qed_lines_name(source->lines), src_count, src_count == 1 ? "" : "s",
             qed_lines_name(source->state), mt_count);
    return QED_STEP_FAILED;
}

static qed_step step(qed_source *source, qed_segment *row, GError **error)
{
    qed_lines *mt_lines = source->state;
    if (!source->may_wait && qed_lines_would_wait(mt_lines))
        return QED_STEP_WAIT;
    qed_line src, mt;
    const qed_step src_status = qed_source_next_line(source, &src, error);
    if (src_status == QED_STEP_FAILED || src_status == QED_STEP_WAIT)
        return src_status;
    const qed_step mt_status = (qed_step)qed_lines_next(mt_lines, &mt, error);
    if (mt_status == QED_STEP_FAILED)
        return mt_status;
    if (src_status != mt_status)
        return src_status == QED_STEP_ROW ? fail_unequal(source, source->lines, &src, error)
                                          : fail_unequal(source, mt_lines, &mt, error);
    if (src_status == QED_STEP_ROW) {
        row->src = src.problem ? NULL : g_strdup(src.text);
        row->mt = mt.problem ? NULL : g_strdup(mt.text);
        row->problem = g_strdup(src.problem ? src.problem : mt.problem);
    }
    return src_status;
}

// Reading costs little beside scoring, so a run that would fail late fails now.
static bool rehearse(qed_source *source, bool allow_bad_rows, GError **error)
{
    qed_step status = QED_STEP_ROW;
    while (status == QED_STEP_ROW) {
        g_auto(qed_segment) row = {0};
        status = step(source, &row, error);
        if (row.problem && !allow_bad_rows)
            return qed_fail(error, QED_ERROR_INPUT, "%s", row.problem);
    }
    return status == QED_STEP_END && qed_lines_rewind(source->lines, error) &&
           qed_lines_rewind(source->state, error);
}

static void free_state(void *mt_lines)
{
    qed_lines_free(mt_lines);
}

bool qed_parallel_start(qed_source *source, const qed_input *input, GError **error)
{
    static const qed_input_format format = {.step = step, .free_state = free_state};
    source->format = &format;
    source->state = qed_lines_open(input->mt_path, input->encoding, error);
    if (!source->state)
        return false;
    return !qed_lines_can_rewind(source->lines) || !qed_lines_can_rewind(source->state) ||
           rehearse(source, input->flag_bad_rows, error);
}
