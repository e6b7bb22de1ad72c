// 64-bit keys for things, and a compact table from them to 16 bits that a model can store.
#pragma once

#include "firmware/model/inputs/basics.h"

// The key of what `key` stands for, followed by `more`. One round of SplitMix64.
static inline uint64_t qed_key_add(uint64_t key, uint64_t more)
{
    key += (more + 1) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 27) * 0x94d049bb133111eb;
    return key ^ key >> 31;
}

// A slot keeps only 16 bits of its key, so about one absent key in 10,000 finds a value.
typedef struct {
    uint32_t *slots;
    size_t size;
} qed_key_table;

enum { QED_MOST_PROBES = 256 };

static inline size_t qed_key_home(qed_key_table table, uint64_t key)
{
    return (size_t)((key >> 32) * table.size >> 32);
}

// Tables outgrow the caches, so it pays to announce keys some time before looking them up.
static inline void qed_key_expect(qed_key_table table, uint64_t key)
{
    if (table.size > 0)
        __builtin_prefetch(table.slots + qed_key_home(table, key));
}

// The slot that has the key, or the empty one where it belongs; NULL if there is neither.
static inline uint32_t *qed_key_slot(qed_key_table table, uint64_t key)
{
    size_t at = qed_key_home(table, key);
    for (size_t left = QED_MIN(table.size, QED_MOST_PROBES); left > 0; left--) {
        if (table.slots[at] == 0 || (uint16_t)table.slots[at] == (uint16_t)key)
            return &table.slots[at];
        at = at + 1 == table.size ? 0 : at + 1;
    }
    return NULL;
}

// 0 stands for an absent key.
static inline uint16_t qed_key_table_get(qed_key_table table, uint64_t key)
{
    const uint32_t *slot = qed_key_slot(table, key);
    return slot ? (uint16_t)(*slot >> 16) : 0;
}

// For a value that serves as an index: a damaged table may hold any.
static inline uint16_t qed_key_table_get_below(qed_key_table table, uint64_t key, int limit)
{
    const uint16_t found = qed_key_table_get(table, key);
    return found < limit ? found : 0;
}
