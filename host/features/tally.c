#include "host/features/tally.h"

// Only short n-grams of MT recur often enough to show its habits.
enum { LONGEST_OF_MT = 3, HIGHEST_CUT = 1024 };

// A value of the table has the count in good text in its low half, and that in MT in its high one.
static const uint64_t ONE_GOOD = 1, ONE_MADE = (uint64_t)1 << 32;

qed_tally qed_tally_new(void)
{
    return (qed_tally){g_hash_table_new(NULL, NULL), 1};
}

void qed_tally_clear(qed_tally *tally)
{
    g_clear_pointer(&tally->counts, g_hash_table_unref);
}

static uint64_t counts_of(const qed_tally *tally, uint64_t key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(tally->counts, qed_key_pointer(key)));
}

static void add_keys(qed_tally *tally, const uint64_t *keys, int count, uint64_t one)
{
    for (int i = 0; i < count; i++)
        if (i == 0 || keys[i] != keys[i - 1])
            g_hash_table_insert(tally->counts, qed_key_pointer(keys[i]),
                                qed_key_pointer(counts_of(tally, keys[i]) + one));
}

static void add_ngrams(qed_tally *tally, const qed_analysis *pair, int side, bool is_mt)
{
    for (int end = 0; end <= pair->counts[side]; end++) {
        uint64_t keys[QED_LONGEST_NGRAM];
        qed_ngram_keys(pair, side, end, keys);
        add_keys(tally, keys, is_mt ? LONGEST_OF_MT : QED_LONGEST_NGRAM,
                 is_mt ? ONE_MADE : ONE_GOOD);
    }
}

void qed_tally_add(qed_tally *tally, const qed_aligner *aligner, const qed_text_group *group)
{
    for (unsigned t = 0; t < group->translations->len; t++) {
        const qed_text *text = &g_array_index(group->translations, qed_text, t);
        g_auto(qed_analysis) pair = qed_analyse(aligner, group->source.words, text->words);
        if (t == 0)
            add_ngrams(tally, &pair, QED_SOURCE_SIDE, false);
        add_ngrams(tally, &pair, QED_TARGET_SIDE, text->is_mt);
        for (int word = 0; word < pair.counts[QED_TARGET_SIDE]; word++) {
            uint64_t keys[QED_PAIRINGS];
            qed_pairing_keys(&pair, word, keys);
            add_keys(tally, keys, QED_PAIRINGS, text->is_mt ? ONE_MADE : ONE_GOOD);
        }
    }
}

// Good text and MT mostly share their sources, so their counts are not added.
static uint32_t frequency(uint64_t counts)
{
    return MAX((uint32_t)counts, (uint32_t)(counts >> 32));
}

static qed_seen seen_of(const qed_tally *tally, uint64_t counts)
{
    return frequency(counts) < tally->least ? (qed_seen){0}
                                            : (qed_seen){qed_count_code((uint32_t)counts),
                                                         qed_count_code((uint32_t)(counts >> 32))};
}

// Raises `least` until the rest fits, and returns how many that is.
static size_t cut(qed_tally *tally, size_t most)
{
    size_t phrases[HIGHEST_CUT + 1] = {0}, left = g_hash_table_size(tally->counts);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tally->counts);
    for (void *counts; g_hash_table_iter_next(&each, NULL, &counts);)
        phrases[MIN(frequency(GPOINTER_TO_SIZE(counts)), HIGHEST_CUT)]++;
    while (left > most && tally->least < HIGHEST_CUT)
        left -= phrases[tally->least++];
    if (left <= most)
        return left;
    tally->least = UINT32_MAX;
    return 0;
}

GBytes *qed_tally_store(qed_tally *tally, size_t most_bytes)
{
    const qed_key_table table = qed_key_table_new(cut(tally, most_bytes / QED_KEY_BYTES));
    GHashTableIter each;
    g_hash_table_iter_init(&each, tally->counts);
    for (void *key, *counts; g_hash_table_iter_next(&each, &key, &counts);)
        if (frequency(GPOINTER_TO_SIZE(counts)) >= tally->least)
            qed_store_seen(table, GPOINTER_TO_SIZE(key), seen_of(tally, GPOINTER_TO_SIZE(counts)));
    return qed_key_table_bytes(table);
}

qed_seen qed_tally_look_up(const qed_tally *tally, const qed_tally *held_out, uint64_t key)
{
    return seen_of(tally, counts_of(tally, key) - counts_of(held_out, key));
}

bool qed_tally_is_in(const qed_tally *tally, qed_memory stored)
{
    enum { ONE_MAY_LACK_IN = 50 };
    unsigned lacking = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tally->counts);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        const qed_seen seen = stored.look_up(stored.context, GPOINTER_TO_SIZE(key));
        lacking += !seen.good && !seen.made;
    }
    return lacking * ONE_MAY_LACK_IN <= g_hash_table_size(tally->counts);
}

static uint8_t code_less(uint8_t code, uint32_t less)
{
    const uint32_t count = qed_count_of_code(code);
    return less == 0 ? code : qed_count_code(count - MIN(less, count));
}

qed_seen qed_tally_take_from(const qed_tally *held_out, qed_memory stored, uint64_t key)
{
    const qed_seen seen = stored.look_up(stored.context, key);
    const uint64_t own = counts_of(held_out, key);
    return (qed_seen){code_less(seen.good, (uint32_t)own),
                      code_less(seen.made, (uint32_t)(own >> 32))};
}
