#include "host/formats/in/source.h"

#include <string.h>

qed_step qed_source_next_line(qed_source *source, qed_line *line, GError **error)
{
    if (!source->may_wait && qed_lines_would_wait(source->lines))
        return QED_STEP_WAIT;
    return (qed_step)qed_lines_next(source->lines, line, error);
}

bool qed_line_is_blank(const qed_line *line)
{
    return !line->problem && strspn(line->text, " ") == line->length;
}

char *qed_source_problem(const qed_source *source, const qed_line *line, const char *cause)
{
    return g_strdup_printf("%s:%zu: %s", qed_lines_name(source->lines), line->number, cause);
}

void qed_spoil_row(qed_segment *row, const char *problem)
{
    char *id = g_steal_pointer(&row->id);
    qed_segment_clear(row);
    *row = (qed_segment){.id = id, .problem = g_strdup(problem)};
}
