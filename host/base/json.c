#include "host/base/json.h"

#include "host/base/atomic_file.h"

json_t *qed_json_load(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        qed_fail_errno(error, "read", path);
        return NULL;
    }
    json_error_t cause;
    json_t *value = json_loadf(file, JSON_REJECT_DUPLICATES, &cause);
    (void)fclose(file);
    if (!value)
        qed_fail(error, QED_ERROR_MODEL, "%s:%d: damaged JSON: %s", path, cause.line, cause.text);
    return value;
}

bool qed_json_save(const json_t *value, const char *path, size_t flags, GError **error)
{
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(path, error);
    if (!file)
        return false;
    json_dumpf(value, qed_atomic_file_stream(file), flags);
    (void)fputc('\n', qed_atomic_file_stream(file));
    return qed_atomic_file_commit(file, error);
}
