#include "host/formats/in/cells.h"

#include <csv.h>
#include <string.h>

static void add_cell(void *text, size_t length, void *cells)
{
    g_ptr_array_add(cells, g_strndup(text ? text : "", length));
}

// Blanks belong to the text, and the caller has already found the row's end.
static int nothing_special(G_GNUC_UNUSED unsigned char byte)
{
    return 0;
}

static GStrv split_quoted(char separator, const char *text, bool *open)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, nothing_special);
    csv_set_term_func(&parser, nothing_special);

    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const size_t length = strlen(text);
    const bool sound = csv_parse(&parser, text, length, add_cell, NULL, cells) == length;
    *open = sound && csv_fini(&parser, add_cell, NULL, cells) != 0;
    csv_free(&parser);
    if (!sound || *open)
        return NULL;
    g_ptr_array_add(cells, NULL);
    return (GStrv)g_ptr_array_steal(cells, NULL);
}

GStrv qed_split_cells(qed_dialect dialect, const char *text, bool *open)
{
    // Only a mark at the start of a cell quotes it: people type 5" without doubling the mark.
    const char opening[] = {dialect.separator, '"', '\0'};
    bool unfinished = false;
    GStrv cells = dialect.quoted && (text[0] == '"' || strstr(text, opening))
                      ? split_quoted(dialect.separator, text, &unfinished)
                      : g_strsplit(text, (const char[]){dialect.separator, '\0'}, -1);
    if (open)
        *open = unfinished;
    return cells;
}

unsigned qed_count_used_cells(char *const *cells)
{
    unsigned used = 0;
    for (unsigned i = 0; cells[i]; i++)
        if (cells[i][0])
            used = i + 1;
    return used;
}
