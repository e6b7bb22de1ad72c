#include "host/synth/held_out.h"

#include "host/formats/lockstep.h"

char *qed_sentence_key(const char *text)
{
    g_autofree char *composed = g_utf8_normalize(text, -1, G_NORMALIZE_ALL_COMPOSE);
    GString *key = g_string_new(NULL);
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character) || g_unichar_ismark(character))
            g_string_append_unichar(key, g_unichar_tolower(character));
    }
    return g_string_free(key->len ? key : g_string_append(key, text), false);
}

static bool add_file(GHashTable *keys, const char *path, const char *encoding, GError **error)
{
    g_autoptr(GPtrArray) file = qed_lockstep_open(&path, 1, encoding, error);
    if (!file)
        return false;
    qed_line line;
    qed_read read;
    while ((read = qed_lockstep_read(file, &line, error)) == QED_READ_ROW)
        g_hash_table_add(keys, qed_sentence_key(line.text));
    return read == QED_READ_END;
}

GHashTable *qed_read_held_out(const char *const *paths, const char *encoding, GError **error)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; paths && *paths; paths++)
        if (!add_file(keys, *paths, encoding, error))
            return NULL;
    return g_steal_pointer(&keys);
}

bool qed_is_held_out(GHashTable *keys, const char *source)
{
    if (g_hash_table_size(keys) == 0)
        return false;
    g_autofree char *key = qed_sentence_key(source);
    return g_hash_table_contains(keys, key);
}
