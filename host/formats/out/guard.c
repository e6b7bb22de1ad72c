#include "host/formats/out/guard.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *input_path, const struct stat *file)
{
    struct stat other;
    return input_path &&
           (strcmp(input_path, "-") == 0 ? fstat(STDIN_FILENO, &other)
                                         : stat(input_path, &other)) == 0 &&
           other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_input(const qed_input *input, const char *path)
{
    struct stat file;
    return (path ? stat(path, &file) : fstat(STDOUT_FILENO, &file)) == 0 && S_ISREG(file.st_mode) &&
           (is_file(input->path, &file) || is_file(input->src_path, &file) ||
            is_file(input->mt_path, &file));
}

static bool reads_set(const qed_input *input, const char *prefix)
{
    g_autofree char *src = g_strconcat(prefix, ".src", NULL);
    g_autofree char *mt = g_strconcat(prefix, ".mt", NULL);
    return is_input(input, src) || is_input(input, mt);
}

bool qed_guard_input(const qed_input *input, const char *path, const char *prefix, GError **error)
{
    if (is_input(input, path))
        return qed_fail(error, QED_ERROR_USAGE, "%s is also an input; write to another file",
                        path ? path : "standard output");
    if (prefix && g_file_test(path, G_FILE_TEST_EXISTS) && reads_set(input, prefix))
        return qed_fail(error, QED_ERROR_USAGE,
                        "%s holds labels of the set being scored; choose another prefix for -o",
                        path);
    return true;
}
