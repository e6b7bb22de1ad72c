#include "host/features/phrases.h"

#include <math.h>

enum { BEFORE_START, AFTER_END, PAIRING_SALT = QED_SIDES };

qed_analysis qed_analyse(const qed_aligner *aligner, const qed_sentence *src,
                         const qed_sentence *target)
{
    qed_analysis made = {
        .counts = {(int)src->count, (int)target->count},
        .forms = {qed_find_forms(src), qed_find_forms(target)},
        .choices = {g_new(qed_choice, src->count), g_new(qed_choice, target->count)},
    };
    made.links = qed_align_with_choices(aligner, src, target, made.choices);
    return made;
}

void qed_analysis_clear(qed_analysis *analysis)
{
    for (int side = 0; side < QED_SIDES; side++) {
        g_free(analysis->forms[side]);
        g_free(analysis->choices[side]);
    }
    g_array_unref(analysis->links);
}

static uint64_t word_at(const qed_analysis *pair, int side, int at)
{
    return at < 0                     ? BEFORE_START
           : at >= pair->counts[side] ? AFTER_END
                                      : pair->forms[side][at].word;
}

// Padding beyond the first says nothing more, so it leaves the key as it is.
void qed_ngram_keys(const qed_analysis *pair, int side, int end, uint64_t keys[QED_LONGEST_NGRAM])
{
    uint64_t key = side;
    for (int i = 0, at = end; i < QED_LONGEST_NGRAM; i++, at--)
        keys[i] = key =
            at < -1 || at > pair->counts[side] ? key : qed_key_add(key, word_at(pair, side, at));
}

void qed_pairing_keys(const qed_analysis *pair, int word, uint64_t keys[QED_PAIRINGS])
{
    const int source = pair->choices[QED_TARGET_SIDE][word].partner;
    keys[0] = qed_key_add(qed_key_add(PAIRING_SALT, word_at(pair, QED_SOURCE_SIDE, source)),
                          word_at(pair, QED_TARGET_SIDE, word));
    keys[1] = qed_key_add(keys[0], word_at(pair, QED_TARGET_SIDE, word - 1));
    keys[2] = qed_key_add(~keys[0], word_at(pair, QED_SOURCE_SIDE, source < 0 ? -1 : source + 1));
}

uint8_t qed_count_code(uint32_t count)
{
    return count == 0 ? 0 : (uint8_t)fminf(roundf(16 * log2f(1 + (float)count)), UINT8_MAX);
}

uint32_t qed_count_of_code(uint8_t code)
{
    return (uint32_t)lrintf(exp2f((float)code / 16) - 1);
}

static qed_seen look_up_stored(const void *tables, uint64_t key)
{
    const uint16_t codes = qed_key_table_get(((const qed_tables *)tables)->ngrams, key);
    return (qed_seen){(uint8_t)codes, (uint8_t)(codes >> 8)};
}

qed_memory qed_stored_memory(const qed_tables *tables)
{
    return (qed_memory){look_up_stored, tables};
}

void qed_store_seen(qed_key_table table, uint64_t key, qed_seen seen)
{
    qed_key_table_put(table, key, (uint16_t)(seen.good | seen.made << 8));
}
