#include "host/labels/levenshtein.h"

enum { LANES = QED_LEVENSHTEIN_LANES };

struct qed_levenshtein {
    size_t pe_count, blocks;
    uint64_t *rises, *falls; // the columns that cost one more, or one less, than the one before
    uint64_t positions[];    // for each word id, the columns that hold it
};

qed_levenshtein *qed_levenshtein_new(const qed_edit_pair *pair)
{
    const size_t count = pair->pe_count;
    const size_t blocks = (count + LANES - 1) / LANES;
    qed_levenshtein *table = g_malloc0(sizeof *table + (count + 3) * blocks * sizeof(uint64_t));
    table->pe_count = count;
    table->blocks = blocks;
    table->rises = table->positions + (count + 1) * blocks;
    table->falls = table->rises + blocks;
    for (size_t i = 0; i < count; i++)
        table->positions[pair->pe[i] * blocks + i / LANES] |= UINT64_C(1) << i % LANES;
    return table;
}

// Moves one block down a row. `carry` is how the cost changes in the column before the block;
// the result is how it changes in column `top`.
static int advance_block(uint64_t *rises, uint64_t *falls, uint64_t matches, int carry, size_t top)
{
    const uint64_t level = matches | *falls;
    matches |= carry < 0;
    const uint64_t free_diagonal = (((matches & *rises) + *rises) ^ *rises) | matches;
    uint64_t dearer = *falls | ~(free_diagonal | *rises);
    uint64_t cheaper = *rises & free_diagonal;
    const int change = (int)(dearer >> top & 1) - (int)(cheaper >> top & 1);
    dearer = dearer << 1 | (carry > 0);
    cheaper = cheaper << 1 | (carry < 0);
    *rises = cheaper | ~(level | dearer);
    *falls = dearer & level;
    return change;
}

int qed_levenshtein_distance(qed_levenshtein *post_edit, const uint32_t *mt, int mt_count)
{
    const size_t blocks = post_edit->blocks;
    const size_t last_top = (post_edit->pe_count - 1) % LANES;
    for (size_t block = 0; block < blocks; block++) {
        post_edit->rises[block] = UINT64_MAX;
        post_edit->falls[block] = 0;
    }
    int distance = (int)post_edit->pe_count;
    for (int j = 0; j < mt_count; j++) {
        const uint64_t *matches = post_edit->positions + mt[j] * blocks;
        int carry = 1;
        for (size_t block = 0; block < blocks; block++)
            carry = advance_block(&post_edit->rises[block], &post_edit->falls[block],
                                  matches[block], carry, block + 1 < blocks ? LANES - 1 : last_top);
        distance += carry;
    }
    return distance;
}
