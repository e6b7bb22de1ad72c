#include "device/cache.h"

#include <string.h>
#include <xxhash.h>

// An entry is its data, then the data's checksum.
typedef XXH64_hash_t checksum;

static char *entry_path(const char *folder, const char *kind, const char *key)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(folder, kind, name, NULL);
}

GBytes *qed_cache_load(const char *folder, const char *kind, const char *key)
{
    if (!folder)
        return NULL;
    g_autofree char *path = entry_path(folder, kind, key);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    if (!file || g_mapped_file_get_length(file) <= sizeof(checksum))
        return NULL;
    const char *data = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file) - sizeof(checksum);
    const checksum actual = XXH3_64bits(data, size);
    if (memcmp(data + size, &actual, sizeof actual) != 0)
        return NULL;
    g_autoptr(GBytes) whole = g_mapped_file_get_bytes(file);
    return g_bytes_new_from_bytes(whole, 0, size);
}

void qed_cache_store(const char *folder, const char *kind, const char *key, const void *data,
                     size_t size)
{
    g_autofree char *entry = folder ? g_try_malloc(size + sizeof(checksum)) : NULL;
    if (!entry)
        return;
    const checksum sum = XXH3_64bits(data, size);
    memcpy(entry, data, size);
    memcpy(entry + size, &sum, sizeof sum);
    g_autofree char *path = entry_path(folder, kind, key);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0700) == 0)
        g_file_set_contents_full(path, entry, (gssize)(size + sizeof sum),
                                 G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
