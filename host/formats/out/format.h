// What the writer and each output format know of each other, and what the formats share.
#pragma once

#include "host/formats/segment.h"

#include <string.h>

enum { QED_MAX_OUTPUT_FILES = 3 };

typedef struct {
    GString *files[QED_MAX_OUTPUT_FILES]; // what is to be added to each
    bool colour;
    int columns;
} qed_page;

typedef struct qed_output_format {
    const char *name;
    const char *const *extensions;
    const char *suffixes[QED_MAX_OUTPUT_FILES]; // of a format of several files with one prefix
    const char *header;
    void (*put_row)(const qed_page *page, const char *model, const qed_result *result);
} qed_output_format;

extern const qed_output_format qed_text_output, qed_jsonl_output, qed_tsv_output, qed_wmt_output;

int qed_count_output_files(const qed_output_format *format);
// The path of one of the files that `-o output` stands for.
char *qed_output_file(const qed_output_format *format, const char *output, int index);

// A row that is not scored has no HTER, words or verdicts.
bool qed_is_scored(const qed_result *result);
unsigned qed_count_verdicts(const qed_result *result, qed_tag_kind kind);
qed_verdict qed_verdict_at(const qed_result *result, qed_tag_kind kind, unsigned index);
// `kind` is not QED_GAPS. Returns where the word starts in its text.
const char *qed_word_at(const qed_result *result, qed_tag_kind kind, unsigned index,
                        qed_word *word);

const char *qed_tag_name(qed_verdict verdict);

// A row has hundreds of short parts, and calling GLib for each would cost more than copying it.
static inline void qed_put_bytes(GString *out, const char *bytes, size_t length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, bytes, length);
    out->str[out->len += length] = '\0';
}

static inline void qed_put(GString *out, const char *text)
{
    qed_put_bytes(out, text, strlen(text));
}

// Each name between two of `quote`.
void qed_put_flags(GString *out, const qed_result *result, const char *quote,
                   const char *separator);
// `format` is printf's. The decimal mark is a point in every locale.
void qed_put_number(GString *out, const char *format, double number);
// Blank-separated, as in WMT's files: gap, word, gap, ..., gap for the target.
void qed_put_target_tags(GString *out, const qed_result *result);
void qed_put_source_tags(GString *out, const qed_result *result);
// One character for each of the text's, but none that could break a line or steer a terminal.
void qed_put_printable(GString *out, const char *text, size_t length);
