// For people: each word above its tag, wrapped to the terminal's width.
#include "host/formats/out/format.h"

#include <string.h>

enum { TEXT_LINE, WORD_TAG_LINE, GAP_TAG_LINE, MAX_LINES };
enum { MARGIN = 10, GAP_WIDTH = 2, TAG_WIDTH = 3 };

static const char BOLD[] = "\033[1m", DIM[] = "\033[2m", BOLD_RED[] = "\033[1;31m",
                  RESET[] = "\033[0m";

// Lines that are filled side by side.
typedef struct {
    const qed_page *page;
    const char *labels[MAX_LINES];
    GString *lines[MAX_LINES];
    int widths[MAX_LINES];
    int column;
} block;

static void put_styled(const qed_page *page, GString *out, const char *style, const char *text,
                       size_t length)
{
    if (page->colour && style)
        g_string_append(out, style);
    qed_put_printable(out, text, length);
    if (page->colour && style)
        g_string_append(out, RESET);
}

static int display_width(const char *text, size_t length)
{
    int width = 0;
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (g_ascii_isprint(*at))
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

static void place(block *self, int line, const char *style, const char *text, size_t length)
{
    for (; self->widths[line] < self->column; self->widths[line]++)
        g_string_append_c(self->lines[line], ' ');
    put_styled(self->page, self->lines[line], style, text, length);
    self->widths[line] += display_width(text, length);
}

static void place_tag(block *self, int line, qed_verdict verdict)
{
    const char *tag = qed_tag_name(verdict);
    place(self, line, verdict.bad ? BOLD_RED : DIM, tag, strlen(tag));
}

static void flush(block *self)
{
    for (int line = 0; line < MAX_LINES; line++) {
        if (self->widths[line] > 0)
            g_string_append_printf(self->page->files[0], "  %-*s%s\n", MARGIN - 2,
                                   self->labels[line], self->lines[line]->str);
        g_string_truncate(self->lines[line], 0);
        self->widths[line] = 0;
    }
    self->column = 0;
}

static void make_room(block *self, int width)
{
    if (MARGIN + self->column + width > self->page->columns)
        flush(self);
}

static void place_gap(block *self, qed_verdict verdict)
{
    const char *mark = verdict.bad ? "^" : "·";
    place(self, TEXT_LINE, verdict.bad ? BOLD_RED : DIM, mark, strlen(mark));
    place_tag(self, GAP_TAG_LINE, verdict);
    self->column += GAP_WIDTH;
}

// An MT word comes with the gap before it.
static void place_word(block *self, const qed_result *result, qed_tag_kind kind, unsigned index)
{
    qed_word word;
    const char *text = qed_word_at(result, kind, index, &word);
    const size_t length = word.byte_end - word.byte_start;
    const int text_width = display_width(text, length);
    const int width = MAX(text_width, TAG_WIDTH);
    make_room(self, kind == QED_MT_WORDS ? GAP_WIDTH + width : width);
    if (kind == QED_MT_WORDS)
        place_gap(self, qed_verdict_at(result, QED_GAPS, index));
    const qed_verdict verdict = qed_verdict_at(result, kind, index);
    place(self, TEXT_LINE, verdict.bad ? BOLD_RED : NULL, text, length);
    place_tag(self, WORD_TAG_LINE, verdict);
    self->column += width + 1;
}

static void put_side(const qed_page *page, const qed_result *result, qed_tag_kind kind)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) word_tags = g_string_new(NULL);
    g_autoptr(GString) gap_tags = g_string_new(NULL);
    block self = {.page = page,
                  .labels = {kind == QED_MT_WORDS ? "MT" : "source", " words", " gaps"},
                  .lines = {text, word_tags, gap_tags}};
    const unsigned count = qed_count_verdicts(result, kind);
    for (unsigned i = 0; i < count; i++)
        place_word(&self, result, kind, i);
    if (kind == QED_MT_WORDS) {
        make_room(&self, TAG_WIDTH);
        place_gap(&self, qed_verdict_at(result, QED_GAPS, count));
    }
    flush(&self);
}

static void put_heading(const qed_page *page, const qed_result *result)
{
    g_autoptr(GString) heading = g_string_new("#");
    g_string_append(heading, result->segment.id);
    if (qed_is_scored(result))
        qed_put_number(g_string_append(heading, "  HTER "), "%.3f", result->hter);
    if (result->flags || !qed_is_scored(result)) {
        qed_put_flags(g_string_append(heading, "  ["), result, "", ", ");
        g_string_append_c(heading, ']');
    }
    if (!qed_is_scored(result))
        g_string_append_printf(heading, "  not scored: %s", result->segment.problem);
    put_styled(page, page->files[0], BOLD, heading->str, heading->len);
    g_string_append_c(page->files[0], '\n');
}

static void put_row(const qed_page *page, G_GNUC_UNUSED const char *model, const qed_result *result)
{
    g_string_append_c(page->files[0], '\n');
    put_heading(page, result);
    if (qed_is_scored(result)) {
        put_side(page, result, QED_SRC_WORDS);
        put_side(page, result, QED_MT_WORDS);
    }
}

const qed_output_format qed_text_output = {
    .name = "text",
    .extensions = (const char *const[]){".txt", NULL},
    .header = "HTER is the share of words to edit: lower is better. A BAD gap (^) lacks words.\n",
    .put_row = put_row,
};
