#include "host/labels/shifts.h"

#include "host/labels/levenshtein.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_BLOCK = 10, FARTHEST_SHIFT = 50 };

// MT words that equal post-edit words elsewhere. Any start of them, `shortest` to `longest` words
// long, may move.
typedef struct {
    int mt_start, pe_start, shortest, longest;
} block;

typedef struct {
    qed_edit_pair pair; // whose `mt` is `order`
    uint32_t *order, *trial, *best;
    int distance, best_distance;
    int *partner; // of each post-edit word: the MT word paired with it, or else the one before
    bool *mt_wrong, *pe_wrong;
    GByteArray *path;
    GArray *blocks;
    qed_levenshtein *bound;
    int64_t effort; // what is left of it
} search;

static void align(search *state)
{
    state->distance = state->best_distance = qed_find_edit_path(&state->pair, state->path);
    state->effort -= (int64_t)state->pair.mt_count * state->pair.pe_count;
    int j = 0, i = 0;
    for (guint step = 0; step < state->path->len; step++) {
        const qed_edit edit = state->path->data[step];
        if (edit != QED_EDIT_MISSING)
            state->mt_wrong[j++] = edit != QED_EDIT_MATCH;
        if (edit != QED_EDIT_SURPLUS) {
            state->partner[i] = j - 1;
            state->pe_wrong[i++] = edit != QED_EDIT_MATCH;
        }
    }
}

// A block must mend a wrong word on each side, and must not hold its own destination.
static void add_block(search *state, int mt_start, int pe_start)
{
    const qed_edit_pair *pair = &state->pair;
    const int room = MIN(pair->mt_count - mt_start, pair->pe_count - pe_start);
    block found = {mt_start, pe_start, .shortest = 1};
    bool mt_wrong = false, pe_wrong = false;
    for (int k = 0; k < MIN(room, LONGEST_BLOCK); k++) {
        if (pair->mt[mt_start + k] != pair->pe[pe_start + k] ||
            state->partner[pe_start] == mt_start + k)
            break;
        mt_wrong |= state->mt_wrong[mt_start + k];
        pe_wrong |= state->pe_wrong[pe_start + k];
        found.longest++;
        found.shortest += !(mt_wrong && pe_wrong);
    }
    if (found.shortest <= found.longest)
        g_array_append_val(state->blocks, found);
}

static void find_blocks(search *state)
{
    const qed_edit_pair *pair = &state->pair;
    g_array_set_size(state->blocks, 0);
    for (int j = 0; j < pair->mt_count; j++)
        for (int i = 0; i < pair->pe_count; i++)
            if (pair->mt[j] == pair->pe[i] && abs(state->partner[i] - j) <= FARTHEST_SHIFT)
                add_block(state, j, i);
}

// Makes `trial` of `order`, with `length` words moved from `start` to behind the word at `after`.
static void move_words(search *state, int start, int length, int after)
{
    const int count = state->pair.mt_count;
    // tercom reads a destination inside the block as a distance to move it by.
    int to = MIN(after, count - length);
    if (after < start || after >= start + length)
        to = after < start ? after + 1 : after + 1 - length;
    const uint32_t *order = state->order;
    memcpy(state->trial, order, count * sizeof *order);
    if (to < start)
        memcpy(state->trial + to + length, order + to, (start - to) * sizeof *order);
    else
        memcpy(state->trial + start, order + start + length, (to - start) * sizeof *order);
    memcpy(state->trial + to, order + start, length * sizeof *order);
}

// Nearly every trial fails on the lower bound, which costs far less than the table.
static void keep_if_better(search *state)
{
    qed_edit_pair trial = state->pair;
    trial.mt = state->trial;
    state->effort -= (int64_t)trial.mt_count * (trial.pe_count / QED_LEVENSHTEIN_LANES + 1) * 2;
    if (qed_levenshtein_distance(state->bound, trial.mt, trial.mt_count) >= state->best_distance)
        return;
    state->effort -= (int64_t)trial.mt_count * trial.pe_count;
    const int distance = qed_find_edit_path(&trial, NULL);
    if (distance < state->best_distance) {
        state->best_distance = distance;
        memcpy(state->best, trial.mt, trial.mt_count * sizeof *trial.mt);
    }
}

static void try_destinations(search *state, const block *moved, int length)
{
    int previous = G_MININT;
    for (int i = moved->pe_start - 1; i < moved->pe_start + length; i++) {
        const int after = i < 0 ? -1 : state->partner[i];
        if (after == moved->mt_start || after == previous)
            continue;
        previous = after;
        move_words(state, moved->mt_start, length, after);
        keep_if_better(state);
    }
}

// Among equals the first shift wins, so the order of these loops is part of the definition.
static void find_best_shift(search *state)
{
    for (int length = LONGEST_BLOCK; length > 0; length--) {
        for (guint i = 0; i < state->blocks->len; i++) {
            if (state->distance - state->best_distance > 2 * length || state->effort < 0)
                return;
            const block *moved = &g_array_index(state->blocks, block, i);
            if (moved->shortest <= length && length <= moved->longest)
                try_destinations(state, moved, length);
        }
    }
}

static int shift_while_it_pays(search *state)
{
    for (int shifts = 0;; shifts++) {
        align(state);
        find_blocks(state);
        find_best_shift(state);
        if (state->best_distance == state->distance)
            return shifts + state->distance;
        memcpy(state->order, state->best, state->pair.mt_count * sizeof *state->order);
    }
}

int qed_count_ter_edits(const qed_edit_pair *pair, int64_t effort, bool *cut_short)
{
    const size_t mt_count = pair->mt_count, pe_count = pair->pe_count;
    if (mt_count == 0 || pe_count == 0)
        return pair->mt_count + pair->pe_count;
    g_autofree uint32_t *orders = g_new(uint32_t, 3 * mt_count);
    g_autofree int *partner = g_new0(int, pe_count);
    g_autofree bool *wrong = g_new0(bool, mt_count + pe_count);
    g_autoptr(GByteArray) path = g_byte_array_new();
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(block));
    g_autoptr(qed_levenshtein) bound = qed_levenshtein_new(pair);
    search state = {
        .pair = {orders, pair->pe, pair->mt_count, pair->pe_count},
        .order = memcpy(orders, pair->mt, mt_count * sizeof *orders),
        .trial = orders + mt_count,
        .best = orders + 2 * mt_count,
        .partner = partner,
        .mt_wrong = wrong,
        .pe_wrong = wrong + mt_count,
        .path = path,
        .blocks = blocks,
        .bound = bound,
        .effort = effort,
    };
    const int edits = shift_while_it_pays(&state);
    *cut_short |= state.effort < 0;
    return edits;
}
