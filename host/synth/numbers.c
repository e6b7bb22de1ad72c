#include "host/synth/numbers.h"

#include "host/synth/anchor.h"

// Makes 1,000 equal 1.000, and २०१९मा equal 2019年.
static gunichar keep_digit(gunichar character)
{
    const int digit = g_unichar_digit_value(character);
    return digit >= 0 ? (gunichar)('0' + digit) : 0;
}

// Maps each word to its position plus one, or to zero if it occurs twice.
static GHashTable *index_words(const qed_sentence *sentence)
{
    GHashTable *places = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < sentence->count; i++) {
        const bool again = g_hash_table_contains(places, sentence->words[i]);
        g_hash_table_insert(places, (char *)sentence->words[i],
                            GUINT_TO_POINTER(again ? 0 : i + 1));
    }
    return places;
}

static GArray *find_numbers(const qed_triplet *triplet)
{
    g_autoptr(qed_sentence) src = qed_sentence_map(triplet->src, keep_digit);
    g_autoptr(qed_sentence) pe = qed_sentence_map(triplet->pe, keep_digit);
    g_autoptr(GHashTable) in_src = index_words(src);
    g_autoptr(GHashTable) in_pe = index_words(pe);
    GArray *anchors = g_array_new(false, false, sizeof(qed_anchor));
    for (unsigned i = 0; i < pe->count; i++) {
        const unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(in_src, pe->words[i]));
        const qed_anchor anchor = {place - 1, i, i + 1};
        if (pe->words[i][0] && place && g_hash_table_lookup(in_pe, pe->words[i]))
            g_array_append_val(anchors, anchor);
    }
    return anchors;
}

// The new digit is of the same script, and makes no leading zero.
static char *change_digit(const char *word, GRand *random)
{
    glong length;
    g_autofree gunichar *characters = g_utf8_to_ucs4_fast(word, -1, &length);
    glong chosen = 0;
    bool leading = true;
    for (glong i = 0, digits = 0; i < length; i++) {
        if (keep_digit(characters[i]) && g_rand_int_range(random, 0, (int)++digits) == 0) {
            chosen = i;
            leading = digits == 1;
        }
    }
    const int old = g_unichar_digit_value(characters[chosen]);
    int digit = old;
    while (digit == old)
        digit = g_rand_int_range(random, leading ? 1 : 0, 10);
    characters[chosen] += digit - old;
    return g_ucs4_to_utf8(characters, length, NULL, NULL, NULL);
}

qed_sentence *qed_change_number(qed_triplet *triplet, GRand *random)
{
    g_autoptr(GArray) anchors = find_numbers(triplet);
    if (anchors->len == 0)
        return NULL;
    const qed_anchor anchor =
        g_array_index(anchors, qed_anchor, g_rand_int_range(random, 0, (int)anchors->len));
    g_autofree char *number = change_digit(triplet->pe->words[anchor.start], random);
    return qed_replace_anchor(triplet, anchor, (const char *[]){number}, 1);
}
