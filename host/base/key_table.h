// Makes and keeps the tables of keys that a model stores.
#pragma once

#include "firmware/model/inputs/keys.h"

#include <glib.h>

enum { QED_KEY_BYTES = 6 }; // that a table takes for each key

qed_key_table qed_key_table_new(size_t keys);
void qed_key_table_put(qed_key_table table, uint64_t key, uint16_t value);
// Takes the table.
GBytes *qed_key_table_bytes(qed_key_table table);
// Only for reading, while `bytes` lasts. Any bytes are safe.
qed_key_table qed_key_table_view(GBytes *bytes);

// For a GHashTable whose keys, or values, are 64 bits wide.
static inline void *qed_key_pointer(uint64_t key)
{
    G_STATIC_ASSERT(sizeof(void *) == sizeof key);
    return GSIZE_TO_POINTER(key);
}
