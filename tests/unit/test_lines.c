#include "host/base/limits.h"
#include "host/formats/lines.h"
#include "tests/support/support.h"

#include <string.h>
#include <unistd.h>

// Every line in brackets; a line with a problem shows its number instead.
static char *read_all(const char *path, const char *encoding)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_lines) lines = qed_lines_open(path, encoding, &error);
    assert_no_error(error);
    GString *all = g_string_new(NULL);
    for (qed_line line; qed_lines_next(lines, &line, &error) == QED_READ_ROW;) {
        assert_int_equal(line.length, strlen(line.text));
        assert_true(g_utf8_validate(line.text, -1, NULL));
        if (line.problem)
            g_string_append_printf(all, "<%zu>", line.number);
        else
            g_string_append_printf(all, "[%s]", line.text);
    }
    assert_no_error(error);
    return g_string_free(all, false);
}

static void check_bytes(const char *bytes, size_t length, const char *encoding,
                        const char *expected)
{
    write_bytes("in", bytes, length);
    g_autofree char *all = read_all("in", encoding);
    assert_string_equal(all, expected);
}
#define check_literal(bytes, encoding, expected)                                                   \
    check_bytes(bytes, sizeof(bytes) - 1, encoding, expected)

static void every_line_end_gives_the_same_lines(G_GNUC_UNUSED void **state)
{
    check_literal("a\n\nb\n", NULL, "[a][][b]");
    check_literal("a\r\n\r\nb\r\n", NULL, "[a][][b]");
    check_literal("a\r\r\n\r\r\nb\r\r\n", NULL, "[a][][b]");
    check_literal("a\r\rb\r", NULL, "[a][][b]");
    check_literal("a\n\r\nb", NULL, "[a][][b]");
    check_literal("\n", NULL, "[]");
    check_literal("", NULL, "");
}

static void stray_carriage_return_adds_no_line(G_GNUC_UNUSED void **state)
{
    check_literal("a\rb\nc\rd\n", NULL, "[a\rb][c\rd]");
}

static void byte_order_marks_choose_the_encoding(G_GNUC_UNUSED void **state)
{
    check_literal("\xEF\xBB\xBFö\n", "windows-1252", "[ö]");
    check_literal("\xEF\xBB\xBF", NULL, "");
    check_literal("\xFF\xFE\xF6\0\r\0\n\0\x0A\x4E", NULL, "[ö][上]");
    check_literal("\xFE\xFF\0\xF6\0\n\xD8\x3D\xDE\0", NULL, "[ö][😀]");
    check_literal("\xFF\xFE\0\0\xF6\0\0\0\n\0\0\0", NULL, "[ö]");
}

static void named_encoding_is_converted(G_GNUC_UNUSED void **state)
{
    check_literal("\xF6 \x80\n", "windows-1252", "[ö €]");
    check_literal("\xD6\xD0\n\xFF\n\xCE\xC4", "gb18030", "[中]<2>[文]");
}

static void bad_bytes_spoil_only_their_line(G_GNUC_UNUSED void **state)
{
    check_literal("a\n\xF6\nb\0c\n\xEF\xBF\xBD\n\xED\xA0\x80\n\xC3", NULL, "[a]<2><3>[�]<5><6>");
    check_literal("\xFF\xFE\x3D\xD8\n\0z\0", NULL, "<1>[z]");

    write_text("in", "a\n\xF6\n");
    g_autoptr(qed_lines) lines = qed_lines_open("in", NULL, NULL);
    qed_line line;
    qed_lines_next(lines, &line, NULL);
    qed_lines_next(lines, &line, NULL);
    assert_contains(line.problem, "in:2: not valid UTF-8");
    assert_contains(line.problem, "--encoding");
}

static void characters_survive_chunk_borders(G_GNUC_UNUSED void **state)
{
    const char *const ends[] = {"\n", "\r"};
    for (size_t kind = 0; kind < G_N_ELEMENTS(ends); kind++) {
        g_autoptr(GString) bytes = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int i = 0; bytes->len < (size_t)QED_MAX_LINE_BYTES * 2; i++) {
            g_string_append_printf(bytes, "😀中ö%d%s", i, ends[kind]);
            g_string_append_printf(expected, "[😀中ö%d]", i);
        }
        check_bytes(bytes->str, bytes->len, NULL, expected->str);
    }
}

static void long_line_is_refused_without_reading_it_all(G_GNUC_UNUSED void **state)
{
    g_autofree char *longest = g_strnfill(QED_MAX_LINE_BYTES, 'x');
    g_autofree char *bytes =
        g_strdup_printf("%s\r\n%sx\n%s%s\nb", longest, longest, longest, longest);
    g_autofree char *expected = g_strdup_printf("[%s]<2><3>[b]", longest);
    check_bytes(bytes, strlen(bytes), NULL, expected);

    g_autoptr(qed_lines) endless = qed_lines_open("/dev/zero", NULL, NULL);
    qed_line line;
    assert_int_equal(qed_lines_next(endless, &line, NULL), QED_READ_ROW);
    assert_contains(line.problem, "/dev/zero:1: the line is longer than 1 MiB");
}

static void check_refusal(const char *path, const char *encoding, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(qed_lines_open(path, encoding, &error));
    assert_contains(error->message, message);
}

static void unreadable_input_is_named(G_GNUC_UNUSED void **state)
{
    write_text("in", "");
    check_refusal("absent", NULL, "cannot read absent: No such file");
    check_refusal(".", NULL, ". is a folder");
    check_refusal("in", "klingon", "unknown encoding 'klingon'");
}

static void pipe_gives_each_line_as_it_arrives(G_GNUC_UNUSED void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    g_autoptr(qed_lines) lines = qed_lines_open(path, NULL, NULL);
    qed_line line;
    assert_true(qed_lines_progress(lines) < 0);
    assert_int_equal(write(ends[1], "a", 1), 1);
    assert_true(qed_lines_would_wait(lines));
    assert_int_equal(write(ends[1], "\n", 1), 1);
    assert_false(qed_lines_would_wait(lines));
    assert_int_equal(qed_lines_next(lines, &line, NULL), QED_READ_ROW);
    assert_string_equal(line.text, "a");
    assert_true(qed_lines_would_wait(lines));
    close(ends[1]);
    assert_false(qed_lines_would_wait(lines));
    assert_int_equal(qed_lines_next(lines, &line, NULL), QED_READ_END);
    close(ends[0]);
}

static void progress_follows_lines_and_rewinds(G_GNUC_UNUSED void **state)
{
    write_text("in", "a\nb\nc\nd\n");
    g_autoptr(qed_lines) lines = qed_lines_open("in", NULL, NULL);
    for (int round = 0; round < 2; round++) {
        qed_line line;
        qed_lines_next(lines, &line, NULL);
        assert_string_equal(line.text, "a");
        assert_int_equal(line.number, 1);
        assert_near(qed_lines_progress(lines), 0.25, 1e-9);
        assert_true(qed_lines_rewind(lines, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_line_end_gives_the_same_lines),
        scratch_test(stray_carriage_return_adds_no_line),
        scratch_test(byte_order_marks_choose_the_encoding),
        scratch_test(named_encoding_is_converted),
        scratch_test(bad_bytes_spoil_only_their_line),
        scratch_test(characters_survive_chunk_borders),
        scratch_test(long_line_is_refused_without_reading_it_all),
        scratch_test(unreadable_input_is_named),
        scratch_test(pipe_gives_each_line_as_it_arrives),
        scratch_test(progress_follows_lines_and_rewinds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
