// One JSON object a segment. Jansson encodes the strings; the fixed frame around them is appended
// as it is, which spares building a hundred objects for each row.
#include "host/base/json.h"
#include "host/formats/out/format.h"

#include <math.h>
#include <string.h>

static int append(const char *bytes, size_t length, void *out)
{
    g_string_append_len(out, bytes, (gssize)length);
    return 0;
}

// `lead` is the JSON that comes before the value.
static void put_string(GString *out, const char *lead, const char *text, size_t length)
{
    g_string_append(out, lead);
    g_autoptr(json_t) string = json_stringn(text, length);
    json_dump_callback(string ? string : json_null(), append, out, JSON_ENCODE_ANY);
}

static void put_text(GString *out, const char *lead, const char *text)
{
    put_string(out, lead, text, strlen(text));
}

static void put_real(GString *out, const char *lead, float number)
{
    g_string_append(out, lead);
    if (isfinite(number))
        qed_put_number(out, "%.6g", number);
    else
        g_string_append(out, "null");
}

// Where the missing words would go: before the next word, or after the last.
static unsigned gap_offset(const GArray *words, unsigned gap)
{
    if (gap < words->len)
        return g_array_index(words, qed_word, gap).start;
    return gap > 0 ? g_array_index(words, qed_word, gap - 1).end : 0;
}

static void put_place(GString *out, const qed_result *result, qed_tag_kind kind, unsigned index)
{
    char place[64];
    if (kind == QED_GAPS) {
        g_snprintf(place, sizeof place, "\"at\": %u", gap_offset(result->mt_words, index));
    } else {
        qed_word word;
        const char *text = qed_word_at(result, kind, index, &word);
        put_string(out, "\"word\": ", text, word.byte_end - word.byte_start);
        g_snprintf(place, sizeof place, ", \"start\": %u, \"end\": %u", word.start, word.end);
    }
    g_string_append(out, place);
}

static void put_verdicts(GString *out, const char *lead, const qed_result *result,
                         qed_tag_kind kind)
{
    g_string_append(out, lead);
    g_string_append_c(out, '[');
    for (unsigned i = 0; i < qed_count_verdicts(result, kind); i++) {
        const qed_verdict verdict = qed_verdict_at(result, kind, i);
        g_string_append(out, i ? ", {" : "{");
        put_place(out, result, kind, i);
        put_real(out, ", \"p_bad\": ", verdict.p_bad);
        g_string_append(out, ", \"tag\": \"");
        g_string_append(out, qed_tag_name(verdict));
        g_string_append(out, "\"}");
    }
    g_string_append_c(out, ']');
}

static void put_row(const qed_page *page, const char *model, const qed_result *result)
{
    GString *out = page->files[0];
    put_text(out, "{\"id\": ", result->segment.id);
    put_text(out, ", \"model\": ", model);
    put_text(out, ", \"src\": ", result->segment.src);
    put_text(out, ", \"mt\": ", result->segment.mt);
    put_real(out, ", \"hter\": ", qed_is_scored(result) ? result->hter : NAN);
    g_string_append(out, ", \"flags\": [");
    qed_put_flags(out, result, "\"", ", ");
    g_string_append_c(out, ']');
    if (!qed_is_scored(result))
        put_text(out, ", \"error\": ", result->segment.problem);
    put_verdicts(out, ", \"mt_words\": ", result, QED_MT_WORDS);
    put_verdicts(out, ", \"gaps\": ", result, QED_GAPS);
    put_verdicts(out, ", \"src_words\": ", result, QED_SRC_WORDS);
    g_string_append(out, "}\n");
}

const qed_output_format qed_jsonl_output = {
    .name = "jsonl",
    .extensions = (const char *const[]){".jsonl", ".ndjson", NULL},
    .put_row = put_row,
};
