// Judges a sentence by a table of profiles.
#include "host/text/familiarity.h"

#include "host/text/familiarity_profile.h"

enum { PROBES = 3 };

static uint32_t filter_bit(uint32_t key, unsigned probe)
{
    uint64_t hash = ((uint64_t)key * PROBES + probe + 1) * 0xbf58476d1ce4e5b9U;
    return (uint32_t)(((hash ^ (hash >> 31)) * 0x94d049bb133111ebU) >> 32) % (FILTER_BYTES * 8);
}

static bool knows(const profile *p, uint32_t key)
{
    unsigned found = 1;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint32_t bit = filter_bit(key, probe);
        found &= p->filter[bit / 8] >> (bit % 8);
    }
    return found;
}

void qed_profile_remember(profile *p, uint32_t key)
{
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint32_t bit = filter_bit(key, probe);
        p->filter[bit / 8] |= 1U << (bit % 8);
    }
}

unsigned qed_kind_of_word(const profile *p, const word *w)
{
    static const uint8_t length_class[] = {0, 0, 1, 2, 3, 4, 4, LENGTHS - 1};
    unsigned row = GRADES * length_class[MIN(w->length, sizeof length_class - 1)];
    if (!p->has_script[w->script])
        return row + NEW_SCRIPT;
    for (unsigned i = 1; i <= w->length; i++)
        if (!knows(p, qed_key_of_letters(w->letters + i, 1)))
            return row + NEW_LETTER;
    if (knows(p, w->key))
        return row + (knows(p, w->key | COMMON_MARK) ? COMMON : KNOWN);
    unsigned unknown = 0;
    for (unsigned n = 3; n <= 4; n++)
        for (unsigned i = 0; i + n <= w->length + 2; i++)
            unknown += !knows(p, qed_key_of_letters(w->letters + i, n));
    return row + FIRST_GRADE + unknown * (GRADES - FIRST_GRADE) / MAX(2 * w->length, 1);
}

int qed_foreign_evidence(const profile *p, const word_list *list)
{
    int sum = 0;
    for (unsigned i = 0; i < list->count; i++)
        sum += p->weights[qed_kind_of_word(p, &list->words[i])];
    return sum;
}

bool qed_familiarity_is_sound(GBytes *table)
{
    size_t size = g_bytes_get_size(table);
    return size % sizeof(profile) == 0 && size <= MAX_PROFILES * sizeof(profile);
}

GBytes *qed_familiarity_join(GBytes *newer, GBytes *older)
{
    GByteArray *both = g_bytes_unref_to_array(g_bytes_ref(newer));
    const size_t room = MAX_PROFILES * sizeof(profile) - both->len;
    g_byte_array_append(both, g_bytes_get_data(older, NULL),
                        (guint)MIN(g_bytes_get_size(older), room));
    return g_byte_array_free_to_bytes(both);
}

bool qed_is_foreign(GBytes *table, const char *text)
{
    size_t size = 0;
    const profile *profiles = g_bytes_get_data(table, &size);
    if (size == 0 || !qed_familiarity_is_sound(table))
        return false;
    word_list list;
    qed_find_distinct_words(text, &list);
    for (size_t i = 0; i < size / sizeof *profiles; i++)
        if (qed_foreign_evidence(&profiles[i], &list) <= profiles[i].limit &&
            !qed_a_rival_wins(&profiles[i], &list))
            return false;
    return true;
}
