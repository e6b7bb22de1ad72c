#include "host/labels/edit_path.h"

enum { BEAM = 20, PRUNED = 1 << 28 };

// Row j of the table stands for j MT words consumed, column i for i post-edit words.
typedef struct {
    int *costs;
    uint8_t *edits;  // how each cell was reached
    int first, last; // no cell outside these columns has a successor
} row;

// Fills the cells that `above` reaches, and returns the cheapest diagonal arrival.
static int descend(const qed_edit_pair *pair, uint32_t word, const row *above, row *below)
{
    int cheapest = PRUNED;
    below->first = above->first;
    below->last = MIN(above->last + 1, pair->pe_count);
    below->costs[below->first] = above->costs[above->first] + 1;
    below->edits[below->first] = QED_EDIT_SURPLUS;
    for (int i = below->first + 1; i <= below->last; i++) {
        const int differs = word != pair->pe[i - 1];
        const int diagonal = above->costs[i - 1] + differs;
        const int surplus = i <= above->last ? above->costs[i] + 1 : PRUNED;
        const qed_edit paired = differs ? QED_EDIT_SUBSTITUTE : QED_EDIT_MATCH;
        below->costs[i] = MIN(diagonal, surplus);
        below->edits[i] = diagonal <= surplus ? paired : QED_EDIT_SURPLUS;
        cheapest = MIN(cheapest, diagonal);
    }
    return cheapest;
}

// Adds the steps along the row, and prunes the cells that cost more than `limit`.
static void spread(row *cells, int pe_count, int limit)
{
    int left = PRUNED;
    for (int i = cells->first; i <= pe_count && (i <= cells->last || left < limit); i++) {
        if (i > cells->last || left + 1 < cells->costs[i]) {
            cells->costs[i] = left + 1;
            cells->edits[i] = QED_EDIT_MISSING;
            cells->last = MAX(cells->last, i);
        }
        left = cells->costs[i] = cells->costs[i] > limit ? PRUNED : cells->costs[i];
    }
    while (cells->costs[cells->first] == PRUNED)
        cells->first++;
    while (cells->costs[cells->last] == PRUNED)
        cells->last--;
}

static void trace_back(const qed_edit_pair *pair, const uint8_t *edits, GByteArray *path)
{
    g_byte_array_set_size(path, pair->mt_count + pair->pe_count);
    guint start = path->len;
    for (size_t j = pair->mt_count, i = pair->pe_count; j > 0 || i > 0;) {
        const uint8_t edit = path->data[--start] = edits[j * (pair->pe_count + 1) + i];
        j -= edit != QED_EDIT_MISSING;
        i -= edit != QED_EDIT_SURPLUS;
    }
    if (start > 0)
        g_byte_array_remove_range(path, 0, start);
}

int qed_find_edit_path(const qed_edit_pair *pair, GByteArray *path)
{
    const size_t width = pair->pe_count + 1;
    g_autofree uint8_t *edits = g_malloc_n(pair->mt_count + 1, width);
    g_autofree int *costs = g_new0(int, 2 * width);
    row above = {.costs = costs, .edits = edits};
    spread(&above, pair->pe_count, PRUNED - 1);
    for (int j = 1; j <= pair->mt_count; j++) {
        row below = {.costs = costs + j % 2 * width, .edits = edits + j * width};
        const int cheapest = descend(pair, pair->mt[j - 1], &above, &below);
        const int limit = j < pair->mt_count ? cheapest + BEAM : PRUNED;
        spread(&below, pair->pe_count, MIN(limit, PRUNED - 1));
        above = below;
    }
    if (path)
        trace_back(pair, edits, path);
    return above.costs[pair->pe_count];
}
