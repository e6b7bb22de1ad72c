#include "host/labels/set_writer.h"

#include "host/base/atomic_file.h"
#include "host/formats/out/format.h"
#include "host/formats/out/guard.h"

#include <errno.h>
#include <unistd.h>

enum { SRC, MT, PE, TAGS, HTER, SOURCE_TAGS, FILES };
static const char *const endings[FILES] = {".src", ".mt", ".pe", ".tags", ".hter", ".source_tags"};

struct qed_set_writer {
    int count; // of the files that are written
    char *paths[FILES];
    qed_atomic_file *files[FILES];
    GString *line;
};

qed_set_writer *qed_set_writer_open(const char *prefix, bool source_tags, GError **error)
{
    if (!prefix[0] || g_str_has_suffix(prefix, "/")) {
        qed_fail(error, QED_ERROR_USAGE, "the prefix '%s' needs a name, as in '%strain'", prefix,
                 prefix);
        return NULL;
    }
    g_autoptr(qed_set_writer) writer = g_new0(qed_set_writer, 1);
    writer->count = source_tags ? FILES : SOURCE_TAGS;
    writer->line = g_string_new(NULL);
    for (int i = 0; i < FILES; i++)
        writer->paths[i] = g_strconcat(prefix, endings[i], NULL);
    for (int i = 0; i < writer->count; i++) {
        writer->files[i] = qed_atomic_file_open(writer->paths[i], error);
        if (!writer->files[i])
            return NULL;
    }
    return g_steal_pointer(&writer);
}

void qed_set_writer_free(qed_set_writer *writer)
{
    if (!writer)
        return;
    for (int i = 0; i < FILES; i++) {
        qed_atomic_file_free(writer->files[i]);
        g_free(writer->paths[i]);
    }
    g_string_free(writer->line, true);
    g_free(writer);
}

bool qed_set_writer_spares(const qed_set_writer *writer, const char *input, GError **error)
{
    for (int i = 0; i < FILES; i++)
        if (!qed_guard_input(&(qed_input){.path = input}, writer->paths[i], NULL, error))
            return false;
    return true;
}

static void put_word(GString *line, const char *word)
{
    if (line->len > 0)
        g_string_append_c(line, ' ');
    g_string_append(line, word);
}

static void put_tags(GString *line, const bool *bad, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        put_word(line, qed_tag_name((qed_verdict){.bad = bad[i]}));
}

static void put_line(GString *line, int file, const qed_triplet *triplet)
{
    const qed_sentence *const sides[] = {[SRC] = triplet->src, triplet->mt, triplet->pe};
    if (file == HTER)
        qed_put_number(line, "%.6f", triplet->labels.hter);
    else if (file == TAGS)
        put_tags(line, triplet->labels.target_bad, 2 * triplet->mt->count + 1);
    else if (file == SOURCE_TAGS)
        put_tags(line, triplet->src_bad, triplet->src->count);
    else
        for (unsigned i = 0; i < sides[file]->count; i++)
            put_word(line, sides[file]->words[i]);
    g_string_append_c(line, '\n');
}

bool qed_set_writer_add(qed_set_writer *writer, const qed_triplet *triplet, GError **error)
{
    for (int i = 0; i < writer->count; i++) {
        put_line(g_string_truncate(writer->line, 0), i, triplet);
        if (fputs(writer->line->str, qed_atomic_file_stream(writer->files[i])) == EOF)
            return qed_fail_errno(error, "write", writer->paths[i]);
    }
    return true;
}

bool qed_set_writer_finish(qed_set_writer *writer, GError **error)
{
    for (int i = 0; i < writer->count; i++)
        if (!qed_atomic_file_sync(writer->files[i], error))
            return false;
    if (!writer->files[SOURCE_TAGS] && unlink(writer->paths[SOURCE_TAGS]) != 0 && errno != ENOENT)
        return qed_fail_errno(error, "remove", writer->paths[SOURCE_TAGS]);
    for (int i = 0; i < writer->count; i++)
        if (!qed_atomic_file_commit(writer->files[i], error))
            return false;
    return true;
}
