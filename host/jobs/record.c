#include "host/jobs/record.h"

#include "host/base/digest.h"
#include "host/formats/writer.h"

enum { FORMAT_VERSION = 1, SHOWN_DIGITS = 12 };

void qed_record_clear(qed_record *record)
{
    json_decref(record->settings);
    json_decref(record->files);
    *record = (qed_record){0};
}

bool qed_record_save(const qed_record *record, const char *path, GError **error)
{
    g_autoptr(json_t) all =
        json_pack("{si si si sI sO sO}", "format_version", FORMAT_VERSION, "shard",
                  record->shard.number, "shards", record->shard.count, "rows",
                  (json_int_t)record->rows, "settings", record->settings, "files", record->files);
    return qed_json_save(all, path, JSON_INDENT(2), error);
}

static const char *setting(const json_t *settings, const char *name)
{
    const char *value = json_string_value(json_object_get(settings, name));
    return value ? value : "none";
}

const qed_output_format *qed_record_format(const qed_record *record)
{
    return qed_find_output_format(setting(record->settings, "--format"), NULL);
}

bool qed_record_load(qed_record *record, const char *path, GError **error)
{
    g_autoptr(json_t) all = qed_json_load(path, error);
    if (!all)
        return false;
    int version = FORMAT_VERSION;
    json_int_t rows = 0;
    qed_shard *shard = &record->shard;
    const bool is_whole =
        json_unpack(all, "{si si si sI sO sO}", "format_version", &version, "shard", &shard->number,
                    "shards", &shard->count, "rows", &rows, "settings", &record->settings, "files",
                    &record->files) == 0;
    if (version != FORMAT_VERSION)
        return qed_fail(error, QED_ERROR_INPUT,
                        "%s has format version %d, but this qed reads version %d", path, version,
                        FORMAT_VERSION);
    record->rows = (size_t)rows;
    const qed_output_format *format = is_whole ? qed_record_format(record) : NULL;
    return (format && rows >= 0 && shard->number >= 1 && shard->number <= shard->count &&
            json_array_size(record->files) == (size_t)qed_count_output_files(format)) ||
           qed_fail(error, QED_ERROR_INPUT, "%s is damaged, or is not a record of qed score", path);
}

static int shown_length(const char *value)
{
    return qed_is_digest(value, QED_SHA256_DIGITS) ? SHOWN_DIGITS : (int)strlen(value);
}

char *qed_settings_difference(json_t *settings, json_t *others)
{
    g_autoptr(json_t) both = json_copy(settings);
    json_object_update_missing(both, others);
    for (void *at = json_object_iter(both); at; at = json_object_iter_next(both, at)) {
        const char *name = json_object_iter_key(at);
        const char *value = setting(settings, name), *other = setting(others, name);
        if (!g_str_equal(value, other))
            return g_strdup_printf("%s (%.*s, not %.*s)", name, shown_length(value), value,
                                   shown_length(other), other);
    }
    return NULL;
}

json_t *qed_output_digests(const qed_output_format *format, const char *output, GError **error)
{
    g_autoptr(json_t) digests = json_array();
    for (int i = 0; i < qed_count_output_files(format); i++) {
        g_autofree char *path = qed_output_file(format, output, i);
        g_autofree char *digest = qed_sha256_file(path, error);
        if (!digest)
            return NULL;
        json_array_append_new(digests, json_string(digest));
    }
    return g_steal_pointer(&digests);
}

bool qed_record_check_output(const qed_record *record, const char *output, GError **error)
{
    const qed_output_format *format = qed_record_format(record);
    g_autoptr(json_t) digests = qed_output_digests(format, output, error);
    for (int i = 0; digests && i < qed_count_output_files(format); i++) {
        g_autofree char *path = qed_output_file(format, output, i);
        if (!json_equal(json_array_get(digests, i), json_array_get(record->files, i)))
            return qed_fail(error, QED_ERROR_INPUT,
                            "%s has changed since it was written; score shard %d/%d again", path,
                            record->shard.number, record->shard.count);
    }
    return digests != NULL;
}
