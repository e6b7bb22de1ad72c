#include "host/formats/in/layout.h"

#include <string.h>

enum { PLAIN_TABS, QUOTED_TABS, COMMAS, SEMICOLONS, DIALECT_COUNT };
static const qed_dialect DIALECTS[] = {{'\t', false}, {'\t', true}, {',', true}, {';', true}};

static const qed_columns TWO_COLUMNS = {
    .index = {[QED_SRC_COLUMN] = 0, [QED_MT_COLUMN] = 1, [QED_ID_COLUMN] = QED_NO_COLUMN}};

static bool refuse(const qed_source *source, const qed_line *line, const char *cause,
                   GError **error)
{
    g_autofree char *problem = qed_source_problem(source, line, cause);
    return qed_fail(error, QED_ERROR_INPUT, "%s", line->problem ? line->problem : problem);
}

// A header shows the dialect, whatever the file is called: only one splits it into known names.
static GStrv split_header(const char *line, qed_dialect *dialect)
{
    const int candidates = strchr(line, '\t') ? COMMAS : DIALECT_COUNT;
    for (int i = 0; i < candidates; i++) {
        *dialect = DIALECTS[i];
        g_auto(GStrv) names = qed_split_cells(*dialect, line, NULL);
        if (!names)
            continue;
        const qed_columns columns = qed_find_columns(names);
        if (qed_columns_hold_pair(&columns))
            return g_steal_pointer(&names);
    }
    return NULL;
}

bool qed_is_header(const char *line)
{
    qed_dialect dialect;
    g_auto(GStrv) names = split_header(line, &dialect);
    return names != NULL;
}

static bool fits(const qed_layout *layout, char *const *cells)
{
    const unsigned count = g_strv_length((GStrv)cells);
    if (layout->header_lines)
        return count >= layout->named_cells && count <= layout->header_cells;
    return count >= 2 && qed_count_used_cells(cells) <= 2;
}

static bool could_be_data(const qed_layout *layout, const qed_line *line)
{
    g_auto(GStrv) cells = qed_split_cells(layout->dialect, line->text, NULL);
    return cells && fits(layout, cells) && cells[layout->columns.index[QED_SRC_COLUMN]][0] &&
           cells[layout->columns.index[QED_MT_COLUMN]][0];
}

static bool adopt_header(const qed_source *source, const GPtrArray *lines, char *const *names,
                         qed_layout *layout, GError **error)
{
    layout->dialect.quoted |= source->format == &qed_csv_input;
    layout->columns = qed_find_columns(names);
    layout->header_lines = lines->len;
    layout->named_cells = qed_count_used_cells(names);
    layout->header_cells = g_strv_length((GStrv)names);
    g_autofree char *fault = qed_columns_fault(&layout->columns, names);
    if (fault)
        return refuse(source, lines->pdata[lines->len - 1], fault, error);
    for (unsigned i = 0; i + 1 < lines->len; i++)
        if (could_be_data(layout, lines->pdata[i]))
            return refuse(source, lines->pdata[i],
                          "this line above the header could be a title or a pair; remove it, or "
                          "move the header up",
                          error);
    return true;
}

typedef struct {
    unsigned pairs, wider, others;
} census;

static census take_census(const GPtrArray *lines, qed_dialect dialect)
{
    const qed_layout headerless = {.dialect = dialect};
    census count = {0};
    for (unsigned i = 0; i < lines->len; i++) {
        const qed_line *line = lines->pdata[i];
        g_auto(GStrv) cells = qed_split_cells(dialect, line->text, NULL);
        if (cells && fits(&headerless, cells))
            count.pairs++;
        else if (cells && qed_count_used_cells(cells) > 2)
            count.wider++;
        else if (!qed_line_is_blank(line))
            count.others++;
    }
    return count;
}

// A separator fits better if fewer lines lack it, or else if it makes more of them into pairs.
static int compare_fit(census one, census other)
{
    return one.others != other.others ? (int)other.others - (int)one.others
                                      : (int)one.pairs - (int)other.pairs;
}

static bool choose_separator(const qed_source *source, const GPtrArray *lines, qed_dialect *dialect,
                             GError **error)
{
    const census commas = take_census(lines, DIALECTS[COMMAS]);
    const census semicolons = take_census(lines, DIALECTS[SEMICOLONS]);
    const census tabs = take_census(lines, DIALECTS[QUOTED_TABS]);
    const int order = compare_fit(commas, semicolons);
    if (tabs.pairs > 0 && compare_fit(tabs, order >= 0 ? commas : semicolons) >= 0)
        *dialect = DIALECTS[QUOTED_TABS];
    else if (order != 0 || commas.pairs == 0)
        *dialect = DIALECTS[order >= 0 ? COMMAS : SEMICOLONS];
    else
        return refuse(source, lines->pdata[0],
                      "either commas or semicolons could separate the columns; add the header "
                      "src,mt or src;mt",
                      error);
    return true;
}

static bool adopt_two_columns(const qed_source *source, const GPtrArray *lines, qed_layout *layout,
                              GError **error)
{
    *layout = (qed_layout){.dialect = DIALECTS[PLAIN_TABS], .columns = TWO_COLUMNS};
    if (source->format == &qed_csv_input &&
        !choose_separator(source, lines, &layout->dialect, error))
        return false;
    const qed_line *first = lines->pdata[0];
    g_auto(GStrv) cells = qed_split_cells(layout->dialect, first->text, NULL);
    if (cells && qed_resembles_header(cells))
        return refuse(source, first,
                      "this looks like a header, but not one that names both source and "
                      "translation; call those columns src and mt, or add such a header above",
                      error);
    const census count = take_census(lines, layout->dialect);
    if (count.wider > 1 && count.pairs == 0 && count.others == 0)
        return refuse(source, first,
                      "the table has more than two columns; add a header that names src and mt",
                      error);
    return true;
}

bool qed_find_layout(const qed_source *source, const GPtrArray *lines, qed_layout *layout,
                     GError **error)
{
    const qed_line *last = lines->pdata[lines->len - 1];
    g_auto(GStrv) names = split_header(last->text, &layout->dialect);
    return names ? adopt_header(source, lines, names, layout, error)
                 : adopt_two_columns(source, lines, layout, error);
}

static bool is_other_header(const qed_layout *layout, char *const *cells)
{
    const qed_columns named = qed_find_columns(cells);
    return qed_columns_hold_pair(&named) &&
           (!layout->header_lines ||
            named.index[QED_SRC_COLUMN] != layout->columns.index[QED_SRC_COLUMN] ||
            named.index[QED_MT_COLUMN] != layout->columns.index[QED_MT_COLUMN]);
}

char *qed_layout_fault(const qed_layout *layout, char *const *cells)
{
    if (is_other_header(layout, cells))
        return g_strdup("a new header in the middle of the table; put the one header first");
    if (fits(layout, cells))
        return NULL;
    const char separator = layout->dialect.separator;
    const char *name = separator == '\t' ? "tab" : separator == ',' ? "comma" : "semicolon";
    const unsigned count = g_strv_length((GStrv)cells);
    if (layout->header_lines)
        return g_strdup_printf("%u %s-separated field%s where the header has %u", count, name,
                               count == 1 ? "" : "s", layout->header_cells);
    if (count < 2)
        return g_strdup_printf("no %s between source and translation", name);
    return g_strdup_printf("%u %s-separated fields; a table of more than two needs a header that "
                           "names src and mt",
                           count, name);
}
