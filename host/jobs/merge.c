#include "host/jobs/merge.h"

#include "host/formats/out/guard.h"
#include "host/formats/writer.h"
#include "host/jobs/record.h"

typedef struct {
    char *output; // the -o that it was scored with
    qed_record record;
} part;

static void part_clear(void *old)
{
    g_free(((part *)old)->output);
    qed_record_clear(&((part *)old)->record);
}

static bool exists_with(const char *output, const char *suffix)
{
    g_autofree char *path = g_strconcat(output, suffix, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

// A pattern such as parts/* also names records, drafts and the files under a WMT prefix.
static char *output_named_by(const char *name)
{
    const char *const *wmt = qed_wmt_output.suffixes;
    const char *const suffixes[] = {QED_RECORD_SUFFIX, QED_DRAFT_SUFFIX, wmt[0], wmt[1], wmt[2]};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]) && !exists_with(name, QED_RECORD_SUFFIX))
            return g_strndup(name, strlen(name) - strlen(suffixes[i]));
    return g_strdup(name);
}

static bool load_part(part *p, GError **error)
{
    g_autofree char *path = g_strconcat(p->output, QED_RECORD_SUFFIX, NULL);
    const bool has_record = g_file_test(path, G_FILE_TEST_EXISTS);
    // A run that finds its shard finished holds an empty draft for a moment.
    if (exists_with(p->output,
                    has_record ? QED_DRAFT_SUFFIX "/" QED_DRAFT_RECORD : QED_DRAFT_SUFFIX))
        return qed_fail(error, QED_ERROR_INPUT,
                        "%s is unfinished; wait for its job, or run that again with --resume",
                        p->output);
    if (!has_record)
        return qed_fail(
            error, QED_ERROR_INPUT,
            "%s is not a finished shard: there is no %s, which qed score --shard writes", p->output,
            path);
    return qed_record_load(&p->record, path, error);
}

static int by_number(const void *a, const void *b)
{
    return ((const part *)a)->record.shard.number - ((const part *)b)->record.shard.number;
}

static GArray *load_parts(char *const *names, GError **error)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(part));
    g_array_set_clear_func(parts, part_clear);
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *names; names++) {
        if (!g_hash_table_add(given, *names)) {
            qed_fail(error, QED_ERROR_INPUT, "%s is given twice", *names);
            return NULL;
        }
        if (!g_hash_table_add(outputs, output_named_by(*names)))
            continue;
        g_array_append_vals(parts, &(part){.output = output_named_by(*names)}, 1);
        if (!load_part(&g_array_index(parts, part, parts->len - 1), error))
            return NULL;
    }
    g_array_sort(parts, by_number);
    return g_steal_pointer(&parts);
}

static bool check_neighbours(const part *a, const part *b, GError **error)
{
    const qed_shard one = a->record.shard, other = b->record.shard;
    g_autofree char *difference =
        one.count == other.count
            ? qed_settings_difference(b->record.settings, a->record.settings)
            : g_strdup_printf("number of shards (%d, not %d)", other.count, one.count);
    if (difference)
        return qed_fail(error, QED_ERROR_INPUT, "%s does not go with %s: it has another %s",
                        b->output, a->output, difference);
    return one.number != other.number ||
           qed_fail(error, QED_ERROR_INPUT, "%s and %s are both shard %d/%d", a->output, b->output,
                    one.number, one.count);
}

// Lists the missing ones as sbatch's --array takes them.
static bool check_complete(const GArray *parts, GError **error)
{
    const int count = g_array_index(parts, part, 0).record.shard.count;
    g_autoptr(GString) missing = g_string_new(NULL);
    int expected = 1;
    for (unsigned i = 0; i <= parts->len; i++) {
        const int last =
            i < parts->len ? g_array_index(parts, part, i).record.shard.number - 1 : count;
        if (last >= expected)
            g_string_append_printf(missing, "%s%d", missing->len ? "," : "", expected);
        if (last > expected)
            g_string_append_printf(missing, "-%d", last);
        expected = last + 2;
    }
    return missing->len == 0 ||
           qed_fail(error, QED_ERROR_INPUT, "of %d shards, these are missing: %s", count,
                    missing->str);
}

static bool check_parts(const GArray *parts, GError **error)
{
    const part *all = &g_array_index(parts, part, 0);
    for (unsigned i = 1; i < parts->len; i++)
        if (!check_neighbours(&all[i - 1], &all[i], error))
            return false;
    if (!check_complete(parts, error))
        return false;
    for (unsigned i = 0; i < parts->len; i++)
        if (!qed_record_check_output(&all[i].record, all[i].output, error))
            return false;
    return true;
}

static bool check_destination(const part *p, const char *output, GError **error)
{
    const qed_output_format *format = qed_record_format(&p->record);
    const qed_output_format *suggested = qed_find_output_format(NULL, output);
    if (suggested && suggested != format && suggested != qed_find_output_format(NULL, p->output))
        return qed_fail(error, QED_ERROR_USAGE, "the shards are %s, but %s is a name for %s",
                        format->name, output, suggested->name);
    g_autofree char *from = qed_output_file(format, p->output, 0);
    g_autofree char *to = output ? qed_output_file(format, output, 0) : NULL;
    return qed_guard_input(&(qed_input){.path = from}, to, NULL, error);
}

bool qed_merge_shards(char *const *names, const char *output, const qed_observer *observer,
                      GError **error)
{
    g_autoptr(GArray) parts = load_parts(names, error);
    if (!parts || !check_parts(parts, error))
        return false;
    const part *all = &g_array_index(parts, part, 0);
    g_autoptr(qed_writer) writer = qed_writer_open(
        &(qed_output){.path = output, .format = qed_record_format(&all->record)->name}, error);
    for (unsigned i = 0; i < parts->len; i++)
        if (!writer || !check_destination(&all[i], output, error))
            return false;
    size_t rows = 0;
    for (unsigned i = 0; i < parts->len; i++) {
        if (!qed_writer_copy_rows(writer, all[i].output, true, error))
            return false;
        rows += all[i].record.rows;
        qed_report_progress(observer, "merging", (i + 1.0) / parts->len, (double)rows, "rows");
    }
    return qed_writer_finish(writer, error);
}
