// One line a segment, for `cut`, `sort` and spreadsheets.
#include "host/formats/out/format.h"

#include <string.h>

static bool starts_formula(const char *cell)
{
    const char first = cell[strspn(cell, " \"")];
    return first && strchr("=+-@", first);
}

// A spreadsheet would look for the closing mark in the rows below.
static bool leaves_quote_open(const char *cell)
{
    bool open = false;
    for (const char *at = cell; cell[0] == '"' && *at; at++)
        open ^= *at == '"';
    return open;
}

// An apostrophe makes a spreadsheet take the cell that begins at `start` as text.
static void keep_as_text(GString *out, size_t start)
{
    if (starts_formula(out->str + start) || leaves_quote_open(out->str + start))
        g_string_insert_c(out, (gssize)start, '\'');
}

static void put_text(GString *out, const char *text)
{
    const size_t start = out->len;
    qed_put_printable(out, text, strlen(text));
    keep_as_text(out, start);
}

static void put_bad_words(GString *out, const qed_result *result)
{
    const size_t start = out->len;
    for (unsigned i = 0; i < qed_count_verdicts(result, QED_MT_WORDS); i++) {
        if (!qed_verdict_at(result, QED_MT_WORDS, i).bad)
            continue;
        qed_word word;
        const char *text = qed_word_at(result, QED_MT_WORDS, i, &word);
        g_string_append(out, out->len > start ? " " : "");
        qed_put_printable(out, text, word.byte_end - word.byte_start);
    }
    keep_as_text(out, start);
}

static GString *next_cell(GString *out)
{
    return g_string_append_c(out, '\t');
}

static void put_row(const qed_page *page, G_GNUC_UNUSED const char *model, const qed_result *result)
{
    GString *out = page->files[0];
    put_text(out, result->segment.id);
    next_cell(out);
    if (qed_is_scored(result))
        qed_put_number(out, "%.6f", result->hter);
    qed_put_flags(next_cell(out), result, "", ",");
    put_text(next_cell(out), result->segment.src);
    put_text(next_cell(out), result->segment.mt);
    qed_put_target_tags(next_cell(out), result);
    qed_put_source_tags(next_cell(out), result);
    put_bad_words(next_cell(out), result);
    put_text(next_cell(out), qed_is_scored(result) ? "" : result->segment.problem);
    g_string_append_c(out, '\n');
}

const qed_output_format qed_tsv_output = {
    .name = "tsv",
    .extensions = (const char *const[]){".tsv", ".tab", NULL},
    .header = "id\thter\tflags\tsrc\tmt\ttags\tsource_tags\tbad_words\terror\n",
    .put_row = put_row,
};
