#include "host/base/json.h"

#include <stdio.h>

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
