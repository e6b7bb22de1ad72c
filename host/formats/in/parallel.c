// Two files, line for line. Blank lines are rows here.
#include "host/formats/in/source.h"
#include "host/formats/lockstep.h"

static qed_step step(qed_source *source, qed_segment *row, GError **error)
{
    enum { SRC, MT, SIDES };
    qed_lines *const files[SIDES] = {source->lines, source->state};
    if (!source->may_wait && (qed_lines_would_wait(files[MT]) || qed_lines_would_wait(files[SRC])))
        return QED_STEP_WAIT;
    qed_line lines[SIDES];
    const qed_read read = qed_lockstep_next(files, SIDES, lines, error);
    if (read == QED_READ_ROW) {
        row->src = lines[SRC].problem ? NULL : g_strdup(lines[SRC].text);
        row->mt = lines[MT].problem ? NULL : g_strdup(lines[MT].text);
        row->problem = g_strdup(lines[SRC].problem ? lines[SRC].problem : lines[MT].problem);
    }
    return (qed_step)read;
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
