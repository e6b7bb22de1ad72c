#include "firmware/model/inputs/phrases.h"

enum { BEFORE_START, AFTER_END, PAIRING_SALT = QED_SIDES };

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

static qed_seen look_up_stored(const void *ngrams, uint64_t key)
{
    const uint16_t codes = qed_key_table_get(*(const qed_key_table *)ngrams, key);
    return (qed_seen){(uint8_t)codes, (uint8_t)(codes >> 8)};
}

qed_memory qed_memory_of(const qed_key_table *ngrams)
{
    return (qed_memory){look_up_stored, ngrams};
}
