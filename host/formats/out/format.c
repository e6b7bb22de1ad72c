#include "host/formats/out/format.h"

int qed_count_output_files(const qed_output_format *format)
{
    int count = 1;
    while (count < QED_MAX_OUTPUT_FILES && format->suffixes[count])
        count++;
    return count;
}

char *qed_output_file(const qed_output_format *format, const char *output, int index)
{
    return g_strconcat(output, format->suffixes[index], NULL);
}

bool qed_is_scored(const qed_result *result)
{
    return !result->segment.problem;
}

unsigned qed_count_verdicts(const qed_result *result, qed_tag_kind kind)
{
    return qed_is_scored(result) ? result->verdicts[kind]->len : 0;
}

qed_verdict qed_verdict_at(const qed_result *result, qed_tag_kind kind, unsigned index)
{
    return g_array_index(result->verdicts[kind], qed_verdict, index);
}

const char *qed_word_at(const qed_result *result, qed_tag_kind kind, unsigned index, qed_word *word)
{
    const bool source = kind == QED_SRC_WORDS;
    *word = g_array_index(source ? result->src_words : result->mt_words, qed_word, index);
    return (source ? result->segment.src : result->segment.mt) + word->byte_start;
}

const char *qed_tag_name(qed_verdict verdict)
{
    return verdict.bad ? "BAD" : "OK";
}

void qed_put_flags(GString *out, const qed_result *result, const char *quote, const char *separator)
{
    static const struct {
        qed_flag flag;
        const char *name;
    } names[] = {
        {QED_FLAG_EMPTY_SRC, "empty_src"},
        {QED_FLAG_EMPTY_MT, "empty_mt"},
        {QED_FLAG_COPIED, "copied"},
        {QED_FLAG_LONG, "long"},
        {QED_FLAG_UNTRAINED_PAIR, "untrained_pair"},
        {QED_FLAG_BAD_INPUT, "bad_input"},
        {QED_FLAG_BY_CHIP, "by_chip"},
        {QED_FLAG_BY_HOST, "by_host"},
        {QED_FLAG_HOST_AWAY, "host_away"},
    };
    const unsigned flags = qed_is_scored(result) ? result->flags : QED_FLAG_BAD_INPUT;
    const char *before = "";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (flags & names[i].flag) {
            g_string_append_printf(out, "%s%s%s%s", before, quote, names[i].name, quote);
            before = separator;
        }
    }
}

void qed_put_number(GString *out, const char *format, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out, g_ascii_formatd(digits, sizeof digits, format, number));
}

static void put_tag(GString *out, bool first, qed_verdict verdict)
{
    if (!first)
        g_string_append_c(out, ' ');
    qed_put(out, qed_tag_name(verdict));
}

void qed_put_target_tags(GString *out, const qed_result *result)
{
    for (unsigned i = 0; i < qed_count_verdicts(result, QED_GAPS); i++) {
        put_tag(out, i == 0, qed_verdict_at(result, QED_GAPS, i));
        if (i < qed_count_verdicts(result, QED_MT_WORDS))
            put_tag(out, false, qed_verdict_at(result, QED_MT_WORDS, i));
    }
}

void qed_put_source_tags(GString *out, const qed_result *result)
{
    for (unsigned i = 0; i < qed_count_verdicts(result, QED_SRC_WORDS); i++)
        put_tag(out, i == 0, qed_verdict_at(result, QED_SRC_WORDS, i));
}

static gunichar printable(gunichar character)
{
    enum { REPLACEMENT = 0xFFFD };
    switch (g_unichar_type(character)) {
    case G_UNICODE_CONTROL:
        return g_unichar_isspace(character) ? ' ' : REPLACEMENT;
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
        return ' ';
    default:
        return character;
    }
}

void qed_put_printable(GString *out, const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        if (g_ascii_isprint(*at))
            g_string_append_c(out, *at);
        else
            g_string_append_unichar(out, printable(g_utf8_get_char(at)));
    }
}
