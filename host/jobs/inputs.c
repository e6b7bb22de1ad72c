#include "host/jobs/inputs.h"

#include "host/models/file_digest.h"

#include <string.h>
#include <sys/stat.h>

void qed_put_setting(json_t *settings, const char *name, const char *value)
{
    g_autofree char *text = value ? g_utf8_make_valid(value, -1) : NULL;
    if (text)
        json_object_set_new(settings, name, json_string(text));
}

static bool describe_file(json_t *settings, const char *role, const char *path, bool by_name,
                          GError **error)
{
    struct stat file;
    if (g_str_equal(path, "-") || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return qed_fail(error, QED_ERROR_USAGE,
                        "--shard and --resume read their input twice, so they need a file, not %s",
                        g_str_equal(path, "-") ? "standard input" : path);
    g_autofree char *digest = qed_file_digest(path, error);
    g_autofree char *name_role = g_strconcat("name for the ", role, NULL);
    qed_put_setting(settings, role, digest);
    qed_put_setting(settings, name_role, by_name ? path : NULL);
    return digest != NULL;
}

json_t *qed_describe_input(const qed_input *input, GError **error)
{
    const struct {
        const char *role, *path;
    } files[] = {
        {"input", input->path},
        {"--src file", input->src_path},
        {"--mt file", input->mt_path},
        {"--src-pos file", input->annotation_paths[QED_SRC_POS_FILE]},
        {"--mt-pos file", input->annotation_paths[QED_MT_POS_FILE]},
        {"--alignments file", input->annotation_paths[QED_LINKS_FILE]},
        {"--features file", input->annotation_paths[QED_FEATURES_FILE]},
    };
    g_autoptr(json_t) settings = json_object();
    qed_put_setting(settings, "--on-error", input->flag_bad_rows ? "flag" : "stop");
    qed_put_setting(settings, "--encoding", input->encoding);
    // A flagged row quotes the name of its file.
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i].path &&
            !describe_file(settings, files[i].role, files[i].path, input->flag_bad_rows, error))
            return NULL;
    g_autofree char *name = g_path_get_basename(input->path ? input->path : "/");
    qed_put_setting(settings, "extension of the input", strrchr(name, '.'));
    return g_steal_pointer(&settings);
}
