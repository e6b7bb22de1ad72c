#include "host/formats/lines.h"

#include "host/base/limits.h"
#include "host/formats/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16, NO_WAIT = 0, WAIT = -1 };
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

// What rewinding forgets.
typedef struct {
    qed_decoder *decoder; // NULL until enough has arrived to show a byte-order mark
    size_t held;          // bytes of `chunk` that wait for the decoder
    size_t start;         // of the unread part of `text`
    size_t number;
    size_t bytes_read, bytes_decoded;
    qed_line put_back; // if it has text
    char terminator;   // 0 until the first line shows it
    bool ended;
    bool skipping; // the rest of a line that was refused for its length
} pass;

struct qed_lines {
    char *name, *encoding;
    int descriptor;
    off_t origin, size; // of a regular file; else `origin` is negative
    pass pass;
    GString *text;
    char *problem, *repaired;
    GError *failure;
    char chunk[CHUNK_BYTES];
};

static bool open_descriptor(qed_lines *lines, const char *path, GError **error)
{
    const bool standard = strcmp(path, "-") == 0;
    lines->name = g_utf8_make_valid(standard ? "standard input" : path, -1);
    lines->descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (lines->descriptor < 0 || fstat(lines->descriptor, &status) != 0)
        return qed_fail_errno(error, "read", lines->name);
    if (S_ISDIR(status.st_mode))
        return qed_fail(error, QED_ERROR_INPUT, "%s is a folder; name a file", lines->name);
    lines->origin = S_ISREG(status.st_mode) ? lseek(lines->descriptor, 0, SEEK_CUR) : -1;
    lines->size = status.st_size - lines->origin;
    return true;
}

qed_lines *qed_lines_open(const char *path, const char *encoding, GError **error)
{
    g_autoptr(qed_decoder) known = qed_decoder_new(encoding, "", 0, error);
    if (!known)
        return NULL;
    g_autoptr(qed_lines) lines = g_new0(qed_lines, 1);
    lines->encoding = g_strdup(encoding);
    lines->text = g_string_new(NULL);
    return open_descriptor(lines, path, error) ? g_steal_pointer(&lines) : NULL;
}

void qed_lines_free(qed_lines *lines)
{
    if (!lines)
        return;
    if (lines->descriptor >= 0)
        close(lines->descriptor);
    qed_decoder_free(lines->pass.decoder);
    g_string_free(lines->text, true);
    g_clear_error(&lines->failure);
    g_free(lines->name);
    g_free(lines->encoding);
    g_free(lines->problem);
    g_free(lines->repaired);
    g_free(lines);
}

static void decode_chunk(qed_lines *lines)
{
    pass *now = &lines->pass;
    if (!now->decoder) {
        if (now->held < QED_BYTE_ORDER_MARK_BYTES && !now->ended &&
            !memchr(lines->chunk, '\n', now->held))
            return;
        now->decoder = qed_decoder_new(lines->encoding, lines->chunk, now->held, &lines->failure);
        if (!now->decoder)
            return;
    }
    g_string_erase(lines->text, 0, (gssize)now->start);
    const size_t before = lines->text->len;
    qed_decode(now->decoder, lines->chunk, now->held, now->ended, lines->text);
    now->bytes_decoded += lines->text->len - before;
    now->bytes_read += now->held;
    now->start = now->held = 0;
}

// Returns false if nothing arrives in time.
static bool read_chunk(qed_lines *lines, int timeout)
{
    struct pollfd input = {.fd = lines->descriptor, .events = POLLIN};
    const int ready = poll(&input, 1, timeout);
    if (ready == 0)
        return false;
    pass *now = &lines->pass;
    const ssize_t count =
        ready < 0 ? -1 : read(input.fd, lines->chunk + now->held, CHUNK_BYTES - now->held);
    if (count >= 0) {
        now->held += (size_t)count;
        now->ended = count == 0;
        decode_chunk(lines);
    } else if (errno != EINTR && errno != EAGAIN) {
        qed_fail_errno(&lines->failure, "read", lines->name);
    }
    return true;
}

static size_t unread(const qed_lines *lines)
{
    return lines->text->len - lines->pass.start;
}

static char *find(const qed_lines *lines, char byte)
{
    return byte ? memchr(lines->text->str + lines->pass.start, byte, unread(lines)) : NULL;
}

static bool no_use_reading_on(const qed_lines *lines)
{
    return lines->pass.ended || unread(lines) > QED_MAX_LINE_BYTES + strlen("\r");
}

// CR ends lines only in a file that shows no LF, so that a stray CR never adds a row.
static void choose_terminator(qed_lines *lines)
{
    if (find(lines, '\n'))
        lines->pass.terminator = '\n';
    else if (no_use_reading_on(lines))
        lines->pass.terminator = find(lines, '\r') ? '\r' : '\n';
}

static void skip_refused_line(qed_lines *lines)
{
    const char *end = find(lines, lines->pass.terminator);
    lines->pass.start = end ? (size_t)(end + 1 - lines->text->str) : lines->text->len;
    lines->pass.skipping = !end;
}

// Reads until there is a line, the end or a failure to report. Returns false if time runs out.
static bool await_line(qed_lines *lines, int timeout)
{
    do {
        if (!lines->pass.terminator)
            choose_terminator(lines);
        if (lines->pass.skipping)
            skip_refused_line(lines);
        if (lines->failure || find(lines, lines->pass.terminator) || no_use_reading_on(lines))
            return true;
    } while (read_chunk(lines, timeout));
    return false;
}

static void cut_line(qed_lines *lines, qed_line *line)
{
    pass *now = &lines->pass;
    char *start = lines->text->str + now->start;
    char *terminator = find(lines, now->terminator);
    char *end = terminator ? terminator : start + unread(lines);
    now->start += (size_t)(end - start) + (terminator ? 1 : 0);
    now->skipping = !terminator;

    while (end > start && end[-1] == '\r')
        end--;
    *end = '\0';
    // Files joined with `cat` have a mark on later lines too.
    while (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    *line = (qed_line){.text = start, .length = (size_t)(end - start), .number = ++now->number};
}

static void check_line(qed_lines *lines, qed_line *line)
{
    g_free(g_steal_pointer(&lines->problem));
    g_free(g_steal_pointer(&lines->repaired));
    if (line->length > QED_MAX_LINE_BYTES) {
        lines->problem =
            g_strdup_printf("%s:%zu: the line is longer than %d MiB; give one segment a line",
                            lines->name, line->number, QED_MAX_LINE_BYTES / QED_MIB);
        line->text = "";
    } else if (strlen(line->text) < line->length) {
        lines->problem =
            g_strdup_printf("%s:%zu: not valid %s text (a stray byte or NUL); "
                            "if the file has another encoding, name it with --encoding",
                            lines->name, line->number, qed_decoder_encoding(lines->pass.decoder));
        line->text = lines->repaired = g_utf8_make_valid(line->text, (gssize)line->length);
    }
    line->length = strlen(line->text);
    line->problem = lines->problem;
}

qed_read qed_lines_next(qed_lines *lines, qed_line *line, GError **error)
{
    if (lines->pass.put_back.text) {
        *line = lines->pass.put_back;
        lines->pass.put_back.text = NULL;
        return QED_READ_ROW;
    }
    await_line(lines, WAIT);
    if (lines->failure) {
        g_propagate_error(error, g_error_copy(lines->failure));
        return QED_READ_FAILED;
    }
    if (unread(lines) == 0)
        return QED_READ_END;
    cut_line(lines, line);
    check_line(lines, line);
    // A file that an editor saved empty holds a byte-order mark and no line.
    const bool only_mark = lines->pass.skipping && line->length == 0 && !line->problem;
    return only_mark ? QED_READ_END : QED_READ_ROW;
}

void qed_lines_put_back(qed_lines *lines, const qed_line *line)
{
    lines->pass.put_back = *line;
}

bool qed_lines_would_wait(qed_lines *lines)
{
    return !lines->pass.put_back.text && !await_line(lines, NO_WAIT);
}

const char *qed_lines_name(const qed_lines *lines)
{
    return lines->name;
}

double qed_lines_progress(const qed_lines *lines)
{
    const pass *now = &lines->pass;
    if (!qed_lines_can_rewind(lines) || lines->size <= 0)
        return -1;
    const double handed_out = 1 - (double)unread(lines) / (double)MAX(now->bytes_decoded, 1);
    return MIN(1, handed_out * (double)now->bytes_read / (double)lines->size);
}

bool qed_lines_can_rewind(const qed_lines *lines)
{
    return lines->origin >= 0;
}

bool qed_lines_rewind(qed_lines *lines, GError **error)
{
    if (lseek(lines->descriptor, lines->origin, SEEK_SET) < 0)
        return qed_fail_errno(error, "rewind", lines->name);
    qed_decoder_free(lines->pass.decoder);
    lines->pass = (pass){0};
    g_string_truncate(lines->text, 0);
    return true;
}
