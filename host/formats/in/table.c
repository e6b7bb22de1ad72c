// TSV and CSV: gathers lines into rows, and decides which rows are segments.
#include "host/base/limits.h"
#include "host/formats/in/layout.h"

#include <string.h>

typedef struct {
    GPtrArray *held; // of qed_line: read, but not yet made into a row
    bool ended, laid_out;
    qed_layout layout;
    char *header;
    unsigned open_lines; // of `held`, known to end within a quoted cell
    size_t padding;      // bare rows that count only if a row follows them
    qed_segment next;    // waits its turn behind them
    bool has_next;
} table;

static void free_line(void *data)
{
    qed_line *line = data;
    g_free((char *)line->text);
    g_free((char *)line->problem);
    g_free(line);
}

static void free_table(void *data)
{
    table *self = data;
    g_ptr_array_unref(self->held);
    qed_segment_clear(&self->next);
    g_free(self->header);
    g_free(self);
}

// Excel reads the separator from a first line such as "sep=;".
static bool is_separator_hint(const qed_line *line)
{
    return line->number == 1 && line->length == strlen("sep=;") &&
           g_str_has_prefix(line->text, "sep=");
}

static qed_step hold_line(qed_source *source, table *self, GError **error)
{
    qed_line line;
    const qed_step status = qed_source_next_line(source, &line, error);
    if (status == QED_STEP_FAILED || status == QED_STEP_WAIT)
        return status;
    self->ended = status == QED_STEP_END;
    if (!self->ended &&
        (self->held->len > 0 || !(qed_line_is_blank(&line) || is_separator_hint(&line)))) {
        line.text = g_strdup(line.text);
        line.problem = g_strdup(line.problem);
        g_ptr_array_add(self->held, g_memdup2(&line, sizeof line));
    }
    return QED_STEP_AGAIN;
}

static const qed_line *last_held(const table *self)
{
    return self->held->pdata[self->held->len - 1];
}

// A writer that pauses may be waiting for an answer, so what it has sent must do.
static bool seen_enough_for_layout(qed_source *source, const table *self)
{
    const qed_line *last = last_held(self);
    const bool too_long = last->problem && last->length == 0;
    return too_long || self->ended || self->held->len > QED_MAX_TITLE_LINES ||
           qed_is_header(last->text) || qed_lines_would_wait(source->lines);
}

static qed_step lay_out(qed_source *source, table *self, GError **error)
{
    if (!seen_enough_for_layout(source, self))
        return hold_line(source, self, error);
    if (!qed_find_layout(source, self->held, &self->layout, error))
        return QED_STEP_FAILED;
    if (self->layout.header_lines)
        self->header = g_strdup(last_held(self)->text);
    g_ptr_array_remove_range(self->held, 0, self->layout.header_lines);
    self->laid_out = true;
    return QED_STEP_AGAIN;
}

static bool all_blank(char *const *cells)
{
    for (; *cells; cells++)
        if ((*cells)[strspn(*cells, " ")])
            return false;
    return true;
}

// Bare separators are a pair of empty texts, unless such a pair would look different: it would
// have an id, or another number of cells.
static bool is_stray(const qed_layout *layout, char *const *cells, bool misfit)
{
    return all_blank(cells) && (misfit || layout->columns.index[QED_ID_COLUMN] != QED_NO_COLUMN);
}

static void take_fields(const qed_layout *layout, char *const *cells, bool misfit, qed_segment *row)
{
    const int *index = layout->columns.index;
    // Cells to the right of a lost or added separator are out of place.
    if (misfit ? index[QED_ID_COLUMN] == 0 && cells[1] : index[QED_ID_COLUMN] != QED_NO_COLUMN)
        row->id = g_strstrip(g_strdup(cells[index[QED_ID_COLUMN]]));
    if (!misfit) {
        row->src = g_strdup(cells[index[QED_SRC_COLUMN]]);
        row->mt = g_strdup(cells[index[QED_MT_COLUMN]]);
    }
}

static qed_step use_cells(qed_source *source, table *self, char *const *cells, qed_segment *row)
{
    const qed_layout *layout = &self->layout;
    const qed_line *line = self->held->pdata[0];
    g_autofree char *fault = qed_layout_fault(layout, cells);
    const bool repeats_header = g_strcmp0(line->text, self->header) == 0; // in joined files
    if (repeats_header || (!line->problem && is_stray(layout, cells, fault != NULL)))
        return QED_STEP_AGAIN;
    // Spreadsheets end a file with bare rows. On a pipe, no row can be held back to find out.
    if (!fault && layout->header_lines && qed_count_used_cells(cells) == 0 &&
        qed_lines_can_rewind(source->lines)) {
        self->padding++;
        return QED_STEP_AGAIN;
    }
    take_fields(layout, cells, fault != NULL, row);
    if (fault)
        row->problem = qed_source_problem(source, line, fault);
    return QED_STEP_ROW;
}

static GString *join_lines(const GPtrArray *lines, unsigned count)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        const qed_line *line = lines->pdata[i];
        g_string_append(text, i ? "\n" : "");
        g_string_append(text, line->text);
    }
    return text;
}

// Drops the lines of a finished row, which inherits their problem if they have one.
static void release_lines(table *self, unsigned count, qed_segment *row)
{
    for (unsigned i = count; row && i > 0; i--) {
        const qed_line *line = self->held->pdata[i - 1];
        if (line->problem)
            qed_spoil_row(row, line->problem);
    }
    g_ptr_array_remove_range(self->held, 0, count);
    self->open_lines = 0;
}

// Only the first line is given up, so that a lone quotation mark cannot swallow the rows below.
static qed_step give_up_line(qed_source *source, table *self, qed_segment *row)
{
    row->problem = qed_source_problem(source, self->held->pdata[0],
                                      "a quotation mark is unclosed or out of place; put the cell "
                                      "in quotes and double the marks within it");
    release_lines(self, 1, row);
    return QED_STEP_ROW;
}

static qed_step gather_row(qed_source *source, table *self, qed_segment *row, GError **error)
{
    if (self->open_lines == self->held->len)
        return self->ended ? give_up_line(source, self, row) : hold_line(source, self, error);
    const unsigned count = self->open_lines + 1;
    g_autoptr(GString) text = join_lines(self->held, count);
    bool open = false;
    g_auto(GStrv) cells = qed_split_cells(self->layout.dialect, text->str, &open);
    if (open && count < QED_MAX_ROW_LINES && text->len < QED_MAX_LINE_BYTES) {
        self->open_lines = count;
        return QED_STEP_AGAIN;
    }
    if (!cells)
        return give_up_line(source, self, row);
    const qed_step status = use_cells(source, self, cells, row);
    release_lines(self, count, status == QED_STEP_ROW ? row : NULL);
    return status;
}

static qed_step read_row(qed_source *source, table *self, qed_segment *row, GError **error)
{
    if (self->held->len == 0)
        return self->ended ? QED_STEP_END : hold_line(source, self, error);
    return self->laid_out ? gather_row(source, self, row, error) : lay_out(source, self, error);
}

// Yields the bare rows that have proved not to be padding, and then the row that proved it.
static qed_step catch_up(table *self, qed_segment *row)
{
    if (self->padding > 0) {
        self->padding--;
    } else {
        *row = self->next;
        self->next = (qed_segment){0};
        self->has_next = false;
    }
    return QED_STEP_ROW;
}

static qed_step step(qed_source *source, qed_segment *row, GError **error)
{
    table *self = source->state;
    if (!self) {
        source->state = self = g_new0(table, 1);
        self->held = g_ptr_array_new_with_free_func(free_line);
    }
    if (!self->has_next) {
        const qed_step status = read_row(source, self, &self->next, error);
        if (status != QED_STEP_ROW)
            return status;
        self->has_next = true;
    }
    return catch_up(self, row);
}

const qed_input_format qed_tsv_input = {
    .extensions = (const char *const[]){".tsv", ".tab", NULL},
    .step = step,
    .free_state = free_table,
};

const qed_input_format qed_csv_input = {
    .extensions = (const char *const[]){".csv", NULL},
    .step = step,
    .free_state = free_table,
};
