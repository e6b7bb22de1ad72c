#include "host/formats/annotations.h"

#include "host/formats/lines.h"

#include <math.h>
#include <string.h>

enum { FIRST_FEATURE = 9, FEATURES = sizeof(qed_baseline) / sizeof(float), POS_COLUMN = 20 };

static const char *const endings[QED_ANNOTATION_FILES] = {".src_pos", ".mt_pos", ".alignments",
                                                          ".features"};

struct qed_annotation_reader {
    qed_lines *files[QED_ANNOTATION_FILES];
    qed_splitter *splitter; // NULL if there is no file
    size_t pairs;
};

void qed_annotations_free(qed_annotations *annotations)
{
    if (!annotations)
        return;
    g_clear_pointer(&annotations->links, g_array_unref);
    g_clear_pointer(&annotations->baselines, g_array_unref);
    for (int side = 0; side < QED_SIDES; side++)
        g_free(annotations->pos[side]);
    g_free(annotations);
}

qed_annotation_reader *qed_annotation_reader_open(char *const paths[QED_ANNOTATION_FILES],
                                                  const char *encoding, GError **error)
{
    g_autoptr(qed_annotation_reader) reader = g_new0(qed_annotation_reader, 1);
    for (int i = 0; i < QED_ANNOTATION_FILES; i++)
        if (paths[i] && !((reader->files[i] = qed_lines_open(paths[i], encoding, error)) &&
                          (reader->splitter || (reader->splitter = qed_splitter_new(true, error)))))
            return NULL;
    return g_steal_pointer(&reader);
}

qed_annotation_reader *qed_annotation_reader_of_set(const char *prefix, const char *encoding,
                                                    GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < QED_ANNOTATION_FILES; i++) {
        g_autofree char *path = g_strconcat(prefix, endings[i], NULL);
        const bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
        g_ptr_array_add(paths, exists ? g_steal_pointer(&path) : NULL);
    }
    return qed_annotation_reader_open((char **)paths->pdata, encoding, error);
}

void qed_annotation_reader_free(qed_annotation_reader *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < QED_ANNOTATION_FILES; i++)
        g_clear_pointer(&reader->files[i], qed_lines_free);
    qed_splitter_free(reader->splitter);
    g_free(reader);
}

// One file's part of one pair.
typedef struct {
    const qed_annotation_reader *reader;
    unsigned words[QED_SIDES];
    qed_lines *file;
    qed_line line;
} reading;

static bool locate(const reading *r, GError **error)
{
    g_prefix_error(error, "%s:%zu: ", qed_lines_name(r->file), r->line.number);
    return false;
}

static qed_read next_line(reading *r, GError **error)
{
    const qed_read read = qed_lines_next(r->file, &r->line, error);
    if (read != QED_READ_ROW || !r->line.problem)
        return read;
    qed_fail(error, QED_ERROR_INPUT, "%s", r->line.problem);
    return QED_READ_FAILED;
}

static bool need_line(reading *r, GError **error)
{
    const qed_read read = next_line(r, error);
    if (read == QED_READ_END)
        qed_fail(error, QED_ERROR_INPUT, "%s ends too soon: it has nothing for pair %zu",
                 qed_lines_name(r->file), r->reader->pairs);
    return read == QED_READ_ROW;
}

static bool is_blank(const qed_line *line)
{
    return strspn(line->text, " \t") == line->length;
}

static bool read_pos(reading *r, int side, qed_sentence **tags, GError **error)
{
    if (!need_line(r, error))
        return false;
    *tags = qed_sentence_split(r->reader->splitter, r->line.text);
    return (*tags)->count == r->words[side] ||
           qed_fail(error, QED_ERROR_INPUT, "found %u tags for the %u words of the %s",
                    (*tags)->count, r->words[side], side == QED_SOURCE_SIDE ? "source" : "MT") ||
           locate(r, error);
}

static bool read_links(reading *r, GArray **links, GError **error)
{
    return need_line(r, error) &&
           ((*links = qed_parse_links(r->line.text, r->words[QED_SOURCE_SIDE],
                                      r->words[QED_TARGET_SIDE], error)) ||
            locate(r, error));
}

static bool parse_feature_row(const char *text, GArray *baselines, GPtrArray *tags, GError **error)
{
    g_auto(GStrv) columns = g_strsplit(text, "\t", POS_COLUMN + 2);
    if (g_strv_length(columns) < POS_COLUMN)
        return qed_fail(error, QED_ERROR_INPUT,
                        "expected at least %d tab-separated columns, found %u", POS_COLUMN,
                        g_strv_length(columns));
    float values[FEATURES];
    for (int i = 0; i < FEATURES; i++) {
        const char *column = g_strstrip(columns[FIRST_FEATURE + i]);
        char *end = NULL;
        values[i] = (float)g_ascii_strtod(column, &end);
        if (end == column || *end || !(values[i] >= 0 && values[i] <= QED_LONGEST_NGRAM))
            return qed_fail(error, QED_ERROR_INPUT, "column %d is '%s', not a number from 0 to %d",
                            FIRST_FEATURE + i + 1, column, QED_LONGEST_NGRAM);
    }
    g_array_append_vals(baselines, values, 1);
    if (columns[POS_COLUMN])
        g_ptr_array_add(tags, g_strdup(g_strstrip(columns[POS_COLUMN])));
    return true;
}

// A row for each MT word, and then an empty line, which the last sentence may lack.
static bool read_features(reading *r, qed_annotations *to, GError **error)
{
    const unsigned words = r->words[QED_TARGET_SIDE];
    g_autoptr(GPtrArray) tags = g_ptr_array_new_with_free_func(g_free);
    to->baselines = g_array_new(false, false, sizeof(qed_baseline));
    while (to->baselines->len < words) {
        if (!need_line(r, error))
            return false;
        if (is_blank(&r->line))
            return qed_fail(error, QED_ERROR_INPUT, "found %u rows for the %u MT words of pair %zu",
                            to->baselines->len, words, r->reader->pairs) ||
                   locate(r, error);
        if (!parse_feature_row(r->line.text, to->baselines, tags, error))
            return locate(r, error);
    }
    if (tags->len == words && !to->pos[QED_TARGET_SIDE])
        to->pos[QED_TARGET_SIDE] = qed_sentence_new((const char **)tags->pdata, words);
    const qed_read read = next_line(r, error);
    if (read == QED_READ_ROW && !is_blank(&r->line))
        return qed_fail(error, QED_ERROR_INPUT,
                        "expected an empty line after the %u MT words of pair %zu", words,
                        r->reader->pairs) ||
               locate(r, error);
    return read != QED_READ_FAILED;
}

bool qed_annotation_reader_next(qed_annotation_reader *reader, const char *src, const char *mt,
                                qed_annotations **annotations, GError **error)
{
    *annotations = NULL;
    if (!reader->splitter)
        return true;
    reader->pairs++;
    g_autoptr(GArray) src_words = qed_split_words(reader->splitter, src);
    g_autoptr(GArray) mt_words = qed_split_words(reader->splitter, mt);
    g_autoptr(qed_annotations) made = g_new0(qed_annotations, 1);
    for (int i = 0; i < QED_ANNOTATION_FILES; i++) {
        reading r = {reader, {src_words->len, mt_words->len}, reader->files[i], {0}};
        if (r.file && !(i == QED_LINKS_FILE      ? read_links(&r, &made->links, error)
                        : i == QED_FEATURES_FILE ? read_features(&r, made, error)
                                                 : read_pos(&r, i, &made->pos[i], error)))
            return false;
    }
    *annotations = g_steal_pointer(&made);
    return true;
}

bool qed_annotation_reader_finish(qed_annotation_reader *reader, GError **error)
{
    for (int i = 0; i < QED_ANNOTATION_FILES; i++) {
        reading r = {.file = reader->files[i]};
        for (qed_read read; r.file && (read = next_line(&r, error)) != QED_READ_END;) {
            if (read == QED_READ_FAILED)
                return false;
            if (!is_blank(&r.line))
                return qed_fail(error, QED_ERROR_INPUT, "the text has only %zu pairs",
                                reader->pairs) ||
                       locate(&r, error);
        }
    }
    return true;
}
