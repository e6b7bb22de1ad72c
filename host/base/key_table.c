#include "host/base/key_table.h"

qed_key_table qed_key_table_new(size_t keys)
{
    const size_t size = keys * QED_KEY_BYTES / sizeof(uint32_t) + 1;
    return (qed_key_table){g_new0(uint32_t, size), size};
}

void qed_key_table_put(qed_key_table table, uint64_t key, uint16_t value)
{
    uint32_t *slot = qed_key_slot(table, key);
    if (slot && *slot == 0)
        *slot = (uint32_t)value << 16 | (uint16_t)key;
}

GBytes *qed_key_table_bytes(qed_key_table table)
{
    return g_bytes_new_take(table.slots, sizeof *table.slots * table.size);
}

qed_key_table qed_key_table_view(GBytes *bytes)
{
    return (qed_key_table){(uint32_t *)g_bytes_get_data(bytes, NULL),
                           g_bytes_get_size(bytes) / sizeof(uint32_t)};
}
