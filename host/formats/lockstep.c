#include "host/formats/lockstep.h"

#include <string.h>

// `ended` has no line to go with line `extra` of `longer`.
static qed_read fail_unequal(qed_lines *ended, qed_lines *longer, size_t extra, bool ended_first,
                             GError **error)
{
    size_t more = extra;
    qed_line line;
    qed_read read;
    while ((read = qed_lines_next(longer, &line, error)) == QED_READ_ROW)
        more++;
    if (read == QED_READ_FAILED)
        return read;
    const size_t first_count = ended_first ? extra - 1 : more;
    qed_fail(error, QED_ERROR_INPUT,
             "%s has %zu line%s but %s has %zu; they must match line for line",
             qed_lines_name(ended_first ? ended : longer), first_count, first_count == 1 ? "" : "s",
             qed_lines_name(ended_first ? longer : ended), ended_first ? more : extra - 1);
    return QED_READ_FAILED;
}

qed_read qed_lockstep_next(qed_lines *const *files, size_t count, qed_line *lines, GError **error)
{
    size_t first = count;
    qed_read first_read = QED_READ_END;
    for (size_t i = 0; i < count; i++) {
        lines[i] = (qed_line){0};
        if (!files[i])
            continue;
        const qed_read read = qed_lines_next(files[i], &lines[i], error);
        if (read == QED_READ_FAILED)
            return read;
        if (first == count) {
            first = i;
            first_read = read;
        } else if (read == QED_READ_ROW && first_read == QED_READ_END) {
            return fail_unequal(files[first], files[i], lines[i].number, true, error);
        } else if (read != first_read) {
            return fail_unequal(files[i], files[first], lines[first].number, false, error);
        }
    }
    return first_read;
}

qed_read qed_lockstep_next_sound(qed_lines *const *files, size_t count, qed_line *lines,
                                 GError **error)
{
    const qed_read read = qed_lockstep_next(files, count, lines, error);
    for (size_t i = 0; read == QED_READ_ROW && i < count; i++) {
        if (lines[i].problem) {
            qed_fail(error, QED_ERROR_INPUT, "%s", lines[i].problem);
            return QED_READ_FAILED;
        }
    }
    return read;
}

GPtrArray *qed_lockstep_open(const char *const *paths, size_t count, const char *encoding,
                             GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)qed_lines_free);
    int standard_inputs = 0;
    for (size_t i = 0; i < count; i++) {
        if (paths[i] && strcmp(paths[i], "-") == 0 && standard_inputs++) {
            qed_fail(error, QED_ERROR_USAGE, "only one file can be standard input");
            return NULL;
        }
        qed_lines *file = paths[i] ? qed_lines_open(paths[i], encoding, error) : NULL;
        if (paths[i] && !file)
            return NULL;
        g_ptr_array_add(files, file);
    }
    return g_steal_pointer(&files);
}

qed_read qed_lockstep_read(GPtrArray *files, qed_line *lines, GError **error)
{
    return qed_lockstep_next_sound((qed_lines **)files->pdata, files->len, lines, error);
}
