#include "host/formats/wmt_set.h"

#include "host/formats/lockstep.h"

#include <math.h>
#include <string.h>

typedef enum { SRC, MT, TAGS, SOURCE_TAGS, HTER, PE, REF, FILE_KINDS } file_kind;
static const char *const endings[FILE_KINDS] = {".src",  ".mt", ".tags", ".source_tags",
                                                ".hter", ".pe", ".ref"};

static const char UNSCORED[] = "'qed score --on-error flag' writes that for a row it could not "
                               "score: mend the row, or take it out of every file";

typedef struct {
    qed_lines *lines; // NULL if the set has no such file
    qed_line line;    // the current one
} set_file;

struct qed_wmt_set {
    qed_wmt_options options;
    set_file files[FILE_KINDS];
    qed_splitter *splitter;
    bool gapless; // decided by the first line
};

// How many words one side of the current line has, and which file says so.
typedef struct {
    unsigned words;
    const char *file; // NULL while unknown
    bool from_gold;   // the tags being checked are predictions
} word_count;

typedef struct {
    word_count src, mt;
} word_counts;

void qed_example_clear(qed_example *example)
{
    g_free(example->src);
    g_free(example->mt);
    g_free(example->pe);
    g_free(example->ref);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        if (example->tags[kind])
            g_byte_array_unref(example->tags[kind]);
    qed_annotations_free(example->annotations);
    *example = (qed_example){0};
}

static bool open_file(qed_wmt_set *set, const char *prefix, file_kind kind, bool needed,
                      GError **error)
{
    g_autofree char *path = g_strconcat(prefix, endings[kind], NULL);
    if (!needed && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    set->files[kind].lines = qed_lines_open(path, set->options.encoding, error);
    return set->files[kind].lines != NULL;
}

bool qed_wmt_set_is_raw(const qed_wmt_set *set)
{
    return !set->files[TAGS].lines && !set->files[SOURCE_TAGS].lines && !set->files[HTER].lines;
}

static bool open_files(qed_wmt_set *set, const char *prefix, GError **error)
{
    for (file_kind kind = TAGS; kind <= (set->options.use == QED_WMT_STUDY ? REF : HTER); kind++)
        if (!open_file(set, prefix, kind, false, error))
            return false;
    if (qed_wmt_set_is_raw(set) && !set->options.may_be_raw)
        return qed_fail(error, QED_ERROR_INPUT,
                        "found none of %s.hter, %s.tags and %s.source_tags; name a set by its "
                        "path without the ending",
                        prefix, prefix, prefix);
    const bool needs_text = set->options.use != QED_WMT_EVALUATION;
    return open_file(set, prefix, SRC, needs_text, error) &&
           open_file(set, prefix, MT, needs_text, error);
}

qed_wmt_set *qed_wmt_set_open(const char *prefix, qed_wmt_options options, GError **error)
{
    g_autoptr(qed_wmt_set) set = g_new0(qed_wmt_set, 1);
    set->options = options;
    if (open_files(set, prefix, error))
        set->splitter = qed_splitter_new(!qed_wmt_set_is_raw(set), error);
    return set->splitter ? g_steal_pointer(&set) : NULL;
}

void qed_wmt_set_free(qed_wmt_set *set)
{
    if (!set)
        return;
    for (int kind = 0; kind < FILE_KINDS; kind++)
        if (set->files[kind].lines)
            qed_lines_free(set->files[kind].lines);
    qed_splitter_free(set->splitter);
    g_free(set);
}

// Fails with "FILE:LINE: cause".
G_GNUC_PRINTF(3, 4)
static bool fail_at(const set_file *file, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return qed_fail(error, QED_ERROR_INPUT, "%s:%zu: %s", qed_lines_name(file->lines),
                    file->line.number, cause);
}

// Moves every file of `count` sets, at most two, to its next line, whose `number` it gives.
static qed_read advance(qed_wmt_set *const *sets, size_t count, size_t *number, GError **error)
{
    qed_lines *files[2 * FILE_KINDS] = {0};
    qed_line lines[2 * FILE_KINDS];
    for (size_t i = 0; i < count * FILE_KINDS; i++)
        files[i] = sets[i / FILE_KINDS]->files[i % FILE_KINDS].lines;
    const qed_read read = qed_lockstep_next_sound(files, count * FILE_KINDS, lines, error);
    for (size_t i = 0; read == QED_READ_ROW && i < count * FILE_KINDS; i++) {
        sets[i / FILE_KINDS]->files[i % FILE_KINDS].line = lines[i];
        *number = MAX(*number, lines[i].number);
    }
    return read;
}

static char *tokenise(qed_splitter *splitter, const char *text)
{
    g_autoptr(GArray) words = qed_split_words(splitter, text);
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        const qed_word word = g_array_index(words, qed_word, i);
        g_string_append(joined, i > 0 ? " " : "");
        g_string_append_len(joined, text + word.byte_start, word.byte_end - word.byte_start);
    }
    return g_string_free(joined, false);
}

static char *take_text(qed_wmt_set *set, const set_file *file, word_count *count)
{
    if (qed_wmt_set_is_raw(set))
        return tokenise(set->splitter, file->line.text);
    if (file->lines && !count->file) {
        g_autoptr(GArray) words = qed_split_words(set->splitter, file->line.text);
        *count = (word_count){words->len, qed_lines_name(file->lines), false};
    }
    return g_strdup(file->line.text);
}

static bool take_hter(const qed_wmt_set *set, float *hter, GError **error)
{
    const set_file *file = &set->files[HTER];
    g_autofree char *text = g_strstrip(g_strdup(file->line.text));
    char *end = NULL;
    *hter = (float)g_ascii_strtod(text, &end);
    if (isnan(*hter))
        return fail_at(file, error, "the HTER is nan; %s", UNSCORED);
    if (end == text || *end || isinf(*hter))
        return fail_at(file, error, "expected one finite number, found '%s'", text);
    if (set->options.use != QED_WMT_EVALUATION && (*hter < 0 || *hter > 1))
        return fail_at(file, error, "the HTER %s is not within 0 to 1", text);
    return true;
}

static bool parse_tags(qed_wmt_set *set, const set_file *file, GByteArray *tags, GError **error)
{
    g_autoptr(GArray) words = qed_split_words(set->splitter, file->line.text);
    for (guint i = 0; i < words->len; i++) {
        const qed_word word = g_array_index(words, qed_word, i);
        g_autofree char *tag =
            g_strndup(file->line.text + word.byte_start, word.byte_end - word.byte_start);
        const uint8_t bad = g_ascii_strcasecmp(tag, "BAD") == 0;
        if (!bad && g_ascii_strcasecmp(tag, "OK") != 0)
            return fail_at(file, error, "tag %u is '%s', not OK or BAD", i + 1, tag);
        g_byte_array_append(tags, &bad, 1);
    }
    return true;
}

// Where nothing has told the number of words yet, the tags do.
static bool check_tag_count(const set_file *file, unsigned tags, bool gaps, word_count *count,
                            GError **error)
{
    const unsigned words = count->file ? count->words : (gaps ? tags / 2 : tags);
    const unsigned needed = gaps ? 2 * words + 1 : words;
    if (tags == needed) {
        if (!count->file)
            *count = (word_count){words, qed_lines_name(file->lines), false};
        return true;
    }
    if (tags == 0)
        return fail_at(file, error, "the line has no tags; %s", UNSCORED);
    if (!count->file)
        return fail_at(file, error,
                       "found %u tags, but words and gaps make an odd number; tags without gaps "
                       "need the .mt file beside them",
                       tags);
    return fail_at(file, error, "found %u tags, expected %u for the %u words of %s%s%s", tags,
                   needed, words, count->file, gaps ? " and their gaps" : "",
                   count->from_gold ? "; were they scored with --pretokenized?" : "");
}

static bool take_target_tags(qed_wmt_set *set, word_count *count, qed_example *example,
                             GError **error)
{
    const set_file *file = &set->files[TAGS];
    g_autoptr(GByteArray) tags = g_byte_array_new();
    if (!parse_tags(set, file, tags, error))
        return false;
    if (file->line.number == 1)
        set->gapless = count->words > 0 && tags->len == count->words;
    if (!check_tag_count(file, tags->len, !set->gapless, count, error))
        return false;

    example->tags[QED_MT_WORDS] = g_byte_array_new();
    example->tags[QED_GAPS] = set->gapless ? NULL : g_byte_array_new();
    for (guint i = 0; i < tags->len; i++) {
        const qed_tag_kind kind = set->gapless || i % 2 ? QED_MT_WORDS : QED_GAPS;
        g_byte_array_append(example->tags[kind], &tags->data[i], 1);
    }
    return true;
}

static bool take_source_tags(qed_wmt_set *set, word_count *count, qed_example *example,
                             GError **error)
{
    const set_file *file = &set->files[SOURCE_TAGS];
    GByteArray *tags = example->tags[QED_SRC_WORDS] = g_byte_array_new();
    return parse_tags(set, file, tags, error) &&
           check_tag_count(file, tags->len, false, count, error);
}

static bool take_example(qed_wmt_set *set, size_t line, word_counts *counts, qed_example *example,
                         GError **error)
{
    const set_file *files = set->files;
    *example = (qed_example){.line = line, .hter = NAN};
    example->src = take_text(set, &files[SRC], &counts->src);
    example->mt = take_text(set, &files[MT], &counts->mt);
    example->pe = g_strdup(files[PE].line.text);
    example->ref = g_strdup(files[REF].line.text);
    if ((!files[HTER].lines || take_hter(set, &example->hter, error)) &&
        (!files[TAGS].lines || take_target_tags(set, &counts->mt, example, error)) &&
        (!files[SOURCE_TAGS].lines || take_source_tags(set, &counts->src, example, error)))
        return true;
    qed_example_clear(example);
    return false;
}

// Reads one line of each of `count` sets; the first one says how many words there are.
static qed_read read_in_step(qed_wmt_set *const *sets, qed_example *const *examples, int count,
                             GError **error)
{
    size_t line = 0;
    const qed_read read = advance(sets, count, &line, error);
    if (read != QED_READ_ROW)
        return read;

    word_counts counts = {0};
    for (int i = 0; i < count; i++) {
        if (!take_example(sets[i], line, &counts, examples[i], error)) {
            while (i-- > 0)
                qed_example_clear(examples[i]);
            return QED_READ_FAILED;
        }
        counts.src.from_gold = counts.mt.from_gold = true;
    }
    return QED_READ_ROW;
}

qed_read qed_wmt_set_next(qed_wmt_set *set, qed_example *example, GError **error)
{
    return read_in_step(&set, &example, 1, error);
}

qed_read qed_wmt_set_next_pair(qed_wmt_set *gold_set, qed_wmt_set *predicted_set, qed_example *gold,
                               qed_example *predicted, GError **error)
{
    return read_in_step((qed_wmt_set *[]){gold_set, predicted_set},
                        (qed_example *[]){gold, predicted}, 2, error);
}
