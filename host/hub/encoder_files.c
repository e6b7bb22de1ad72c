#include "host/hub/encoder_files.h"

#include "host/base/json.h"

#include <string.h>

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool add_shards(GPtrArray *shards, const char *index_path, GError **error)
{
    g_autoptr(json_t) index = json_load_file(index_path, 0, NULL);
    json_t *weight_map = json_object_get(index, "weight_map");
    if (json_object_size(weight_map) == 0)
        return qed_fail(error, QED_ERROR_MODEL, "%s is damaged: it has no weight_map", index_path);
    const char *tensor = NULL;
    json_t *value = NULL;
    json_object_foreach(weight_map, tensor, value)
    {
        const char *shard = json_string_value(value);
        if (!shard || !g_regex_match_simple("^\\w[\\w.-]*\\z", shard, G_REGEX_RAW, 0))
            return qed_fail(error, QED_ERROR_MODEL,
                            "%s is damaged: it names a shard that is not a plain file name",
                            index_path);
        if (!g_ptr_array_find_with_equal_func(shards, shard, g_str_equal, NULL))
            g_ptr_array_add(shards, g_strdup(shard));
    }
    return true;
}

GPtrArray *qed_hub_shards(const char *folder, GError **error)
{
    g_autofree char *index_path = g_build_filename(folder, QED_HUB_SHARD_INDEX, NULL);
    g_autoptr(GPtrArray) shards = g_ptr_array_new_with_free_func(g_free);
    return add_shards(shards, index_path, error) ? g_steal_pointer(&shards) : NULL;
}

bool qed_hub_is_sharded(const char *folder)
{
    return !has_file(folder, QED_HUB_WEIGHTS) && has_file(folder, QED_HUB_SHARD_INDEX);
}

GPtrArray *qed_hub_files(const char *folder, GError **error)
{
    const bool sharded = qed_hub_is_sharded(folder);
    GPtrArray *files =
        sharded ? qed_hub_shards(folder, error) : g_ptr_array_new_with_free_func(g_free);
    if (!files)
        return NULL;
    g_ptr_array_insert(files, 0, g_strdup(QED_HUB_CONFIG));
    g_ptr_array_insert(files, 1, g_strdup(QED_HUB_VOCABULARY));
    if (!sharded)
        g_ptr_array_add(files, g_strdup(QED_HUB_WEIGHTS));
    return files;
}

bool qed_hub_check_files(const char *folder, const char *label, GError **error)
{
    g_autoptr(GPtrArray) files = qed_hub_files(folder, error);
    if (!files)
        return false;
    g_autoptr(GString) missing = g_string_new(NULL);
    for (guint i = 0; i < files->len; i++)
        if (!has_file(folder, files->pdata[i]))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
                                   (const char *)files->pdata[i]);
    return missing->len == 0 ||
           qed_fail(error, QED_ERROR_MODEL, "%s lacks %s", label, missing->str);
}
