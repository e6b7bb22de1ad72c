// One JSON object a segment. Jansson encodes the strings that need it; all else is appended as it
// is, which spares building a hundred objects for each row.
#include "host/base/json.h"
#include "host/formats/out/format.h"

#include <math.h>

static int append(const char *bytes, size_t length, void *out)
{
    qed_put_bytes(out, bytes, length);
    return 0;
}

static bool needs_encoding(const char *text, size_t length)
{
    unsigned all_bits = 0;
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = text[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            return true;
        all_bits |= byte;
    }
    return all_bits > G_MAXINT8 && !g_utf8_validate_len(text, length, NULL);
}

static void put_string(GString *out, const char *text, size_t length)
{
    if (needs_encoding(text, length)) {
        g_autoptr(json_t) string = json_stringn(text, length);
        json_dump_callback(string ? string : json_null(), append, out, JSON_ENCODE_ANY);
        return;
    }
    qed_put(out, "\"");
    qed_put_bytes(out, text, length);
    qed_put(out, "\"");
}

// `lead` is the JSON that comes before the value.
static void put_text(GString *out, const char *lead, const char *text)
{
    qed_put(out, lead);
    put_string(out, text, strlen(text));
}

// With zeros in front, up to `width`.
static void put_digits(GString *out, unsigned number, int width)
{
    char digits[16], *const end = digits + sizeof digits, *first = end;
    for (; number > 0 || end - first < width; number /= 10)
        *--first = (char)('0' + number % 10);
    qed_put_bytes(out, first, end - first);
}

// As "%.6g" has it, but faster. A float times 1e9 is exact in a double, so it rounds alike.
static void put_fraction(GString *out, float fraction)
{
    double scaled = fraction * 1e6;
    int decimals = 6;
    for (; scaled < 1e5; decimals++)
        scaled *= 10;
    unsigned digits = (unsigned)lrint(scaled);
    for (; digits % 10 == 0; decimals--)
        digits /= 10;
    qed_put(out, "0.");
    put_digits(out, digits, decimals);
}

static void put_real(GString *out, float number)
{
    if (number > 1e-4 && number < 1 - 1e-6)
        put_fraction(out, number);
    else if (isfinite(number))
        qed_put_number(out, "%.6g", number);
    else
        qed_put(out, "null");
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
    if (kind == QED_GAPS) {
        qed_put(out, "{\"at\": ");
        put_digits(out, gap_offset(result->mt_words, index), 1);
        return;
    }
    qed_word word;
    const char *text = qed_word_at(result, kind, index, &word);
    qed_put(out, "{\"word\": ");
    put_string(out, text, word.byte_end - word.byte_start);
    qed_put(out, ", \"start\": ");
    put_digits(out, word.start, 1);
    qed_put(out, ", \"end\": ");
    put_digits(out, word.end, 1);
}

static void put_verdicts(GString *out, const char *lead, const qed_result *result,
                         qed_tag_kind kind)
{
    qed_put(out, lead);
    qed_put(out, "[");
    for (unsigned i = 0, count = qed_count_verdicts(result, kind); i < count; i++) {
        const qed_verdict verdict = qed_verdict_at(result, kind, i);
        if (i > 0)
            qed_put(out, ", ");
        put_place(out, result, kind, i);
        qed_put(out, ", \"p_bad\": ");
        put_real(out, verdict.p_bad);
        qed_put(out, ", \"tag\": \"");
        qed_put(out, qed_tag_name(verdict));
        qed_put(out, "\"}");
    }
    qed_put(out, "]");
}

static void put_row(const qed_page *page, const char *model, const qed_result *result)
{
    GString *out = page->files[0];
    put_text(out, "{\"id\": ", result->segment.id);
    put_text(out, ", \"model\": ", model);
    put_text(out, ", \"src\": ", result->segment.src);
    put_text(out, ", \"mt\": ", result->segment.mt);
    qed_put(out, ", \"hter\": ");
    put_real(out, qed_is_scored(result) ? result->hter : NAN);
    qed_put(out, ", \"flags\": [");
    qed_put_flags(out, result, "\"", ", ");
    qed_put(out, "]");
    if (!qed_is_scored(result))
        put_text(out, ", \"error\": ", result->segment.problem);
    put_verdicts(out, ", \"mt_words\": ", result, QED_MT_WORDS);
    put_verdicts(out, ", \"gaps\": ", result, QED_GAPS);
    put_verdicts(out, ", \"src_words\": ", result, QED_SRC_WORDS);
    qed_put(out, "}\n");
}

const qed_output_format qed_jsonl_output = {
    .name = "jsonl",
    .extensions = (const char *const[]){".jsonl", ".ndjson", NULL},
    .put_row = put_row,
};
