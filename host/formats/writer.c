#include "host/formats/writer.h"

#include "host/base/atomic_file.h"
#include "host/formats/extension.h"
#include "host/formats/out/format.h"
#include "host/formats/out/guard.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_COLUMNS = 100, COPY_BYTES = 1 << 18 };

typedef struct {
    char *name;
    qed_atomic_file *file; // NULL for a stream that is not ours
    FILE *stream;
} destination;

struct qed_writer {
    const qed_output_format *format;
    qed_page page;
    destination destinations[QED_MAX_OUTPUT_FILES];
    int count;
};

static const qed_output_format *const FORMATS[] = {&qed_text_output, &qed_jsonl_output,
                                                   &qed_tsv_output, &qed_wmt_output};

static char *list_formats(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", FORMATS[i]->name);
    return g_string_free(names, false);
}

const qed_output_format *qed_find_output_format(const char *name, const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (name ? g_ascii_strcasecmp(name, FORMATS[i]->name) == 0
                 : path && qed_has_extension(path, FORMATS[i]->extensions))
            return FORMATS[i];
    return NULL;
}

static const qed_output_format *choose_format(const char *name, const char *path, GError **error)
{
    const qed_output_format *found = qed_find_output_format(name, path);
    if (found)
        return found;
    if (!name && !(path && qed_extension_names_format(path)))
        return !path && isatty(STDOUT_FILENO) ? &qed_text_output : &qed_jsonl_output;

    g_autofree char *known = list_formats();
    if (name)
        qed_fail(error, QED_ERROR_USAGE, "unknown format '%s'; the formats are %s", name, known);
    else
        qed_fail(error, QED_ERROR_USAGE,
                 "%s: no format goes with %s; change the extension or give --format, one of %s",
                 path, strrchr(path, '.'), known);
    return NULL;
}

static bool add_destination(qed_writer *writer, const qed_input *input, const char *path,
                            const char *prefix, GError **error)
{
    if (input && !qed_guard_input(input, path, prefix, error))
        return false;
    qed_atomic_file *file = path ? qed_atomic_file_open(path, error) : NULL;
    if (path && !file)
        return false;
    writer->page.files[writer->count] = g_string_new(NULL);
    writer->destinations[writer->count++] = (destination){
        .name = g_strdup(path ? path : "standard output"),
        .file = file,
        .stream = file ? qed_atomic_file_stream(file) : stdout,
    };
    return true;
}

static bool open_destinations(qed_writer *writer, const qed_input *input, const char *path,
                              GError **error)
{
    if (!writer->format->suffixes[0])
        return add_destination(writer, input, path, NULL, error);
    if (!path || g_str_has_suffix(path, "/"))
        return qed_fail(error, QED_ERROR_USAGE,
                        "--format %s writes several files; start their names with -o PREFIX",
                        writer->format->name);
    for (int i = 0; i < qed_count_output_files(writer->format); i++) {
        g_autofree char *name = qed_output_file(writer->format, path, i);
        if (!add_destination(writer, input, name, path, error))
            return false;
    }
    return true;
}

static void suit_terminal(qed_page *page, int descriptor)
{
    const char *no_colour = g_getenv("NO_COLOR");
    page->colour = isatty(descriptor) && !(no_colour && no_colour[0]) &&
                   g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    struct winsize size;
    const bool sized = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    page->columns = sized ? size.ws_col : DEFAULT_COLUMNS;
}

qed_writer *qed_writer_open(const qed_output *output, GError **error)
{
    const char *path = g_strcmp0(output->path, "-") == 0 ? NULL : output->path;
    if (path && !path[0]) {
        qed_fail(error, QED_ERROR_USAGE, "the output's name is empty");
        return NULL;
    }
    g_autoptr(qed_writer) writer = g_new0(qed_writer, 1);
    writer->format = choose_format(output->format, path, error);
    if (!writer->format || !open_destinations(writer, output->input, path, error))
        return NULL;
    suit_terminal(&writer->page, fileno(writer->destinations[0].stream));
    // It goes out with the first row, so a run that fails before that prints nothing.
    if (writer->format->header)
        g_string_append(writer->page.files[0], writer->format->header);
    return g_steal_pointer(&writer);
}

qed_writer *qed_writer_of_rows(const qed_output_format *format, FILE *const *streams,
                               const char *name)
{
    qed_writer *writer = g_new(qed_writer, 1);
    *writer = (qed_writer){
        .format = format, .page.columns = DEFAULT_COLUMNS, .count = qed_count_output_files(format)};
    for (int i = 0; i < writer->count; i++) {
        writer->page.files[i] = g_string_new(NULL);
        writer->destinations[i] = (destination){.name = g_strdup(name), .stream = streams[i]};
    }
    return writer;
}

const qed_output_format *qed_writer_format(const qed_writer *writer)
{
    return writer->format;
}

static bool write_page(qed_writer *writer, GError **error)
{
    for (int i = 0; i < writer->count; i++) {
        GString *text = writer->page.files[i];
        if (fwrite(text->str, 1, text->len, writer->destinations[i].stream) != text->len)
            return qed_fail_errno(error, "write", writer->destinations[i].name);
        g_string_truncate(text, 0);
    }
    return true;
}

bool qed_writer_add(qed_writer *writer, const char *model, const qed_result *result, GError **error)
{
    writer->format->put_row(&writer->page, model, result);
    return write_page(writer, error);
}

static bool copy_file(const char *path, long offset, const destination *to, GError **error)
{
    FILE *from = fopen(path, "rbe");
    if (!from)
        return qed_fail_errno(error, "read", path);
    g_autofree char *chunk = g_malloc(COPY_BYTES);
    bool sound = fseek(from, offset, SEEK_SET) == 0 || qed_fail_errno(error, "read", path);
    for (size_t length = 0; sound && (length = fread(chunk, 1, COPY_BYTES, from)) > 0;)
        sound = fwrite(chunk, 1, length, to->stream) == length ||
                qed_fail_errno(error, "write", to->name);
    sound = sound && (!ferror(from) || qed_fail_errno(error, "read", path));
    (void)fclose(from);
    return sound;
}

bool qed_writer_copy_rows(qed_writer *writer, const char *output, bool has_header, GError **error)
{
    const char *header = has_header && writer->format->header ? writer->format->header : "";
    bool sound = write_page(writer, error);
    for (int i = 0; sound && i < writer->count; i++) {
        g_autofree char *path = qed_output_file(writer->format, output, i);
        sound = copy_file(path, i == 0 ? (long)strlen(header) : 0, &writer->destinations[i], error);
    }
    return sound;
}

bool qed_writer_flush(qed_writer *writer, GError **error)
{
    for (int i = 0; i < writer->count; i++)
        if (fflush(writer->destinations[i].stream) != 0)
            return qed_fail_errno(error, "write", writer->destinations[i].name);
    return true;
}

static bool for_each_file(qed_writer *writer, bool (*action)(qed_atomic_file *, GError **),
                          GError **error)
{
    for (int i = 0; i < writer->count; i++)
        if (writer->destinations[i].file && !action(writer->destinations[i].file, error))
            return false;
    return true;
}

bool qed_writer_finish(qed_writer *writer, GError **error)
{
    return write_page(writer, error) && qed_writer_flush(writer, error) &&
           for_each_file(writer, qed_atomic_file_sync, error) &&
           for_each_file(writer, qed_atomic_file_commit, error);
}

void qed_writer_free(qed_writer *writer)
{
    if (!writer)
        return;
    for (int i = 0; i < writer->count; i++) {
        qed_atomic_file_free(writer->destinations[i].file);
        g_free(writer->destinations[i].name);
        g_string_free(writer->page.files[i], true);
    }
    g_free(writer);
}
