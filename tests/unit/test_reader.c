#include "host/base/limits.h"
#include "host/formats/reader.h"
#include "tests/support/support.h"

#include <string.h>
#include <unistd.h>

// Each row as "[id|src|mt]", with "!" after a bad one; then the error, if there is one.
static char *describe(const qed_input *input)
{
    GString *all = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_reader) reader = qed_reader_open(input, &error);
    for (qed_segment row; reader && qed_reader_next(reader, &row, &error) == QED_READ_ROW;) {
        g_string_append_printf(all, "[%s|%s|%s]%s", row.id, row.src, row.mt,
                               row.problem ? "!" : "");
        qed_segment_clear(&row);
    }
    g_string_append(all, error ? error->message : "");
    return g_string_free(all, false);
}

static char *describe_file(const char *name, const char *content, bool flag_bad_rows)
{
    write_text(name, content);
    return describe(&(qed_input){.path = name, .flag_bad_rows = flag_bad_rows});
}

static void check_rows(const char *name, const char *content, const char *expected)
{
    g_autofree char *all = describe_file(name, content, true);
    assert_string_equal(all, expected);
}

static void check_error(const char *name, const char *content, const char *part)
{
    g_autofree char *all = describe_file(name, content, false);
    assert_contains(all, part);
}

static char *describe_pair(const char *src, const char *mt, bool flag_bad_rows)
{
    write_text("s", src);
    write_text("t", mt);
    return describe(&(qed_input){.src_path = "s", .mt_path = "t", .flag_bad_rows = flag_bad_rows});
}

static void check_pair(const char *src, const char *mt, bool flag_bad_rows, const char *expected)
{
    g_autofree char *all = describe_pair(src, mt, flag_bad_rows);
    assert_string_equal(all, expected);
}

static void empty_sides_are_rows_in_every_format(G_GNUC_UNUSED void **state)
{
    const char *five = "[1|a|b][2|c|][3||d][4||][5| |  ]";
    check_pair("a\nc\n\n\n \n", "b\n\nd\n\n  \n", false, five);
    check_rows("in.tsv", "a\tb\nc\t\n\td\n\t\n \t  \n", five);
    check_rows("in.tsv", "src\tmt\na\tb\nc\t\n\td\n\t\n \t  \n", five);
    check_rows("in.tsv", "id\tsrc\tmt\n1\ta\tb\n2\tc\t\n3\t\td\n4\t\t\n5\t \t  \n", five);
    check_rows("in.csv", "a,b\nc,\n,d\n,\n ,  \n", five);
    check_rows("in.csv", "src;mt\na;b\nc;\n;d\n\"\";\"\"\n ;  \n", five);
    check_rows("in.jsonl",
               "{\"src\":\"a\",\"mt\":\"b\"}\n{\"src\":\"c\",\"mt\":null}\n"
               "{\"src\":\"\",\"mt\":\"d\"}\n{\"src\":\"\",\"mt\":\"\"}\n"
               "{\"src\":\" \",\"mt\":\"  \"}\n",
               five);
    check_rows("in.tsv", "\t\na\tb\n\t\n", "[1||][2|a|b][3||]");
}

static void stray_rows_change_nothing(G_GNUC_UNUSED void **state)
{
    const char *clean = "[1|a|b][2|c|d]";
    check_rows("in.tsv", "\na\tb\n\n   \nc\td\n\n", clean);
    check_rows("in.tsv", "a\tb\t\nc\td\t\n", clean);
    check_rows("in.tsv", "src\tmt\t\na\tb\t\nc\td\n", clean);
    check_rows("in.tsv", "src\tmt\na\tb\n\t\t\t\nc\td\n\t\n\n\t\n", clean);
    check_rows("in.tsv", "id\tsrc\tmt\n1\ta\tb\n\t\t\n2\tc\td\n", clean);
    check_rows("in.tsv", "src\tmt\na\tb\n\xEF\xBB\xBFsrc\tmt\nc\td\n", clean);
    check_rows("in.tsv", "# Export\nReport\t\n\t\n\nsrc\tmt\na\tb\nc\td\n", clean);
    check_rows("in.csv", "sep=;\nsrc;mt\na;b\n\nc;d\n;\n", clean);
    check_rows("in", "\n{\"src\":\"a\",\"mt\":\"b\"}\n \n{\"src\":\"c\",\"mt\":\"d\"}", clean);
    check_rows("in.tsv", "src\tmt\n", "");
    check_rows("in", "", "");
}

static void headers_name_the_columns(G_GNUC_UNUSED void **state)
{
    check_rows("in.tsv", "Translation \tNote\tINDEX\tSource Text\nb\tn\t 7 \ta\n", "[7|a|b]");
    check_rows("in.tsv", "source\ttarget\tmt\na\tr\tb\n", "[1|a|b]");
    check_rows("in.tsv", "\toriginal\thypothesis\n0\ta\tb\n", "[1|a|b]");
    check_rows("in.tsv", "src\tmt\nsource\ttarget\n", "[1|source|target]");
    check_rows("IN.CSV", "mt;src\nb, c;a\n", "[1|a|b, c]");
    check_rows("in", "src,mt\na,b\n", "[1|a|b]");
    check_rows("in.tsv", "Source, target, both\tb\n", "[1|Source, target, both|b]");
}

static void unclear_tables_say_why(G_GNUC_UNUSED void **state)
{
    check_error("in.tsv", "src\ttarget\ttranslation\n",
                "in.tsv:1: both \"target\" and \"translation\" could be the translation");
    check_error("in.tsv", "1\ta\tb\n2\tc\td\n", "in.tsv:1: the table has more than two columns");
    check_error("in.tsv", "id\tmt\n1\tb\n", "in.tsv:1: this looks like a header");
    check_error("in.tsv", "English\tGerman\na\tb\n", "in.tsv:1: this looks like a header");
    check_error("in.csv", "en-US,de-DE\na,b\n", "in.csv:1: this looks like a header");
    check_error("in.tsv", "a\tb\nsrc\tmt\n", "in.tsv:1: this line above the header");
    check_error("in.tsv", "src\tmt\na\tb\nmt\tsrc\n", "[1|a|b]in.tsv:3: a new header");
    check_error("in.csv", "a,b;c\n", "in.csv:1: either commas or semicolons");
    check_error("in.txt", "a sentence\n", "in.txt:1: no tab between source and translation");
    check_error("in.xlsx", "a\tb\n", "in.xlsx: cannot read .xlsx files");
    check_rows("in.tsv", "German\tDeutsch\n", "[1|German|Deutsch]");
}

static void quotation_marks_in_tsv_are_text(G_GNUC_UNUSED void **state)
{
    check_rows("in.tsv", "src\tmt\n\"a\tb\n\"c\"\td\"\n", "[1|\"a|b][2|\"c\"|d\"]");
    check_rows("in.tsv", "\"src\"\t\"mt\"\n\"a \"\"x\"\"\"\t\"b\"\n", "[1|a \"x\"|b]");
}

static void csv_quoting_is_followed(G_GNUC_UNUSED void **state)
{
    check_rows("in.csv", "src,mt\r\n\"a,\r\n\r\n\"\"x\"\"\",b\r\n5\" disk,\"\"\"\"",
               "[1|a,\n\n\"x\"|b][2||]!");
    check_rows("in.csv", "5\" disk,b\n\"c\",\n", "[1|5\" disk|b][2|c|]");
    check_rows("in.csv", "a, x;b\nc;d\n", "[1|a, x|b][2|c|d]");
    check_rows("in.csv", "sep=;\n\"a\nx\";b\n", "[1|a\nx|b]");
    check_rows("in.csv", "a, x\t\"b\"\n", "[1|a, x|b]");
    check_rows("in.csv", "src\tmt\n\"a\"\tb\n", "[1|a|b]");
    check_rows("in.csv", "a, x;b, y\n", "[1|a, x|b, y]");
}

static void lone_csv_quote_swallows_no_rows(G_GNUC_UNUSED void **state)
{
    check_rows("in.csv", "src,mt\n\"a,b\nc,d\n\"e\",f\n", "[1||]![2|c|d][3|e|f]");
    check_rows("in.csv", "src,mt\na,\"b\nc,d\n", "[1||]![2|c|d]");
    check_error("in.csv", "src,mt\na,\"b\nc,d\n", "in.csv:2: a quotation mark is unclosed");

    g_autoptr(GString) content = g_string_new("src,mt\n\"a,b\n");
    g_autoptr(GString) expected = g_string_new("[1||]!");
    for (int id = 2; id < QED_MAX_ROW_LINES + 10; id++) {
        g_string_append(content, "c,d\n");
        g_string_append_printf(expected, "[%d|c|d]", id);
    }
    g_string_append(content, "e\",f\n");
    g_string_append_printf(expected, "[%d|e\"|f]", QED_MAX_ROW_LINES + 10);
    check_rows("in.csv", content->str, expected->str);
}

static void bad_rows_keep_their_place_and_id(G_GNUC_UNUSED void **state)
{
    const char *table = "id\tsrc\tmt\nx\ta\ny\t\xF6\tb\nz\ta\tb\tc\nw\ta\tb\n";
    check_rows("in.tsv", table, "[x||]![y||]![z||]![w|a|b]");
    check_error("in.tsv", table, "in.tsv:2: 2 tab-separated fields where the header has 3");
    check_rows("in.tsv", "a\tb\tc\nd\te\nf\n", "[1||]![2|d|e][3||]!");
    check_rows("in.csv", "src,mt\n\"a\n\xF6\",b\nc,d\n", "[1||]![2|c|d]");
    check_error("in.csv", "src,mt\na,b\n\xF6,b\n", "[1|a|b]in.csv:3: not valid UTF-8");
    check_rows("in.jsonl",
               "{\"id\":\"x\",\"src\":\"\xF6\",\"mt\":\"b\"}\n{\n{\"id\":9,\"src\":\"a\"}",
               "[x||]![2||]![9|a|]!");
    check_pair("a\n\xF6\nc\n", "x\ny\nz\n", true, "[1|a|x][2||y]![3|c|z]");
}

static void json_lines_are_read(G_GNUC_UNUSED void **state)
{
    check_rows("in.txt",
               "{\"id\":\"k\",\"mt\":\"\\u00f6\",\"src\":\"a\\nb\",\"more\":[1]}\n"
               "{\"id\":12.0,\"source\":2024,\"translation\":\"b\"}\n",
               "[k|a\nb|ö][12|2024|b]");
    check_rows("in.txt", "{0} files\t{0} Dateien\n", "[1|{0} files|{0} Dateien]");
    check_error("in", "[\n{\"src\":\"a\",\"mt\":\"b\"}\n]", "in:1: a JSON array");
    check_error("in.jsonl", "{\"src\":\"a\"}", "in.jsonl:1: nothing is named as the translation");
    check_error("in.jsonl", "{\"src\":[],\"mt\":\"b\"}", "in.jsonl:1: \"src\" is not a string");
    check_error("in.jsonl", "\n{\"src\":\"a\",", "in.jsonl:2: not a whole JSON object");
}

static void parallel_files_fail_before_any_row(G_GNUC_UNUSED void **state)
{
    check_pair("a\nb\nc\n", "x\ny\n", true,
               "s has 3 lines but t has 2; they must match line for line");
    check_pair("a\n", "x\ny\nz", true, "s has 1 line but t has 3; they must match line for line");
    check_pair("a\rb\nc\td\n", "x\r\ny", false, "[1|a\rb|x][2|c\td|y]");
    g_autofree char *all = describe_pair("a\nb\n", "x\n\xF6\n", false);
    assert_true(g_str_has_prefix(all, "t:2: not valid UTF-8"));
}

static void wrong_calls_are_usage_errors(G_GNUC_UNUSED void **state)
{
    const qed_input calls[] = {
        {0}, {.src_path = "s"}, {.path = "p", .mt_path = "t"}, {.src_path = "-", .mt_path = "-"}};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(qed_reader_open(&calls[i], &error));
        assert_int_equal(error->code, QED_ERROR_USAGE);
    }
}

// Returns the end to write to.
static int pipe_into_standard_input(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    return ends[1];
}

// `expected_mt` is NULL if the text completes no row.
static void converse(qed_reader *reader, int pipe_end, const char *text, const char *expected_mt)
{
    assert_int_equal(write(pipe_end, text, strlen(text)), strlen(text));
    if (expected_mt) {
        assert_false(qed_reader_would_wait(reader));
        g_auto(qed_segment) row = {0};
        assert_int_equal(qed_reader_next(reader, &row, NULL), QED_READ_ROW);
        assert_string_equal(row.mt, expected_mt);
    }
    assert_true(qed_reader_would_wait(reader));
}

static void pipes_are_answered_row_by_row(G_GNUC_UNUSED void **state)
{
    const char *const talks[][5][2] = {
        {{"\n"}, {"a\tb"}, {"\n", "b"}, {"\t\n\n", ""}, {"c\td\ne", "d"}},
        {{"Title\nmt\tsrc\n"}, {"\n"}, {"b\ta\n", "b"}, {"\t\n", ""}, {"mt\tsrc\n"}},
        {{"src,mt\n"}, {"a,\"b\n"}, {"c\"\n", "b\nc"}, {"\n"}, {"d,e\n", "e"}},
        {{""}, {" \n"}, {"{\"src\":\"a\","}, {"\"mt\":\"b\"}\n\n", "b"}, {"\n"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(talks); i++) {
        const int pipe_end = pipe_into_standard_input();
        g_autoptr(qed_reader) reader = qed_reader_open(&(qed_input){.path = "-"}, NULL);
        for (size_t turn = 0; turn < G_N_ELEMENTS(talks[i]); turn++)
            converse(reader, pipe_end, talks[i][turn][0], talks[i][turn][1]);
        close(pipe_end);
        assert_false(qed_reader_would_wait(reader));
    }
}

static size_t count_byte(const char *text, char byte)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == byte;
    return count;
}

// Whatever the bytes, every row is valid UTF-8, and no line makes more than one.
static void random_input_gives_sound_rows(G_GNUC_UNUSED void **state)
{
    const char *const names[] = {"in", "in.tsv", "in.csv", "in.jsonl"};
    const char *const parts[] = {
        "\n",   "\n",   "\r\n",      "\t",          "\t",
        ",",    ";",    "\"",        " ",           "ö",
        "\xF6", "id\t", "src\tmt\n", "mt,id,src\n", "{\"src\":\"a\",\"mt\":",
        "1}"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) content = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 0, 30); i > 0; i--)
            g_string_append(content, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
        g_autofree char *all = describe_file(names[round % 4], content->str, true);
        assert_true(g_utf8_validate(all, -1, NULL));
        assert_in_range(count_byte(all, '|') / 2, 0, count_byte(content->str, '\n') + 1);
    }
}

static void parallel_pipe_is_counted_at_its_end(G_GNUC_UNUSED void **state)
{
    write_text("s", "a\nb\nc\n");
    const int pipe_end = pipe_into_standard_input();
    g_autoptr(qed_reader) reader =
        qed_reader_open(&(qed_input){.src_path = "s", .mt_path = "-"}, NULL);
    converse(reader, pipe_end, "x\n", "x");
    close(pipe_end);
    g_autoptr(GError) error = NULL;
    qed_segment row;
    assert_int_equal(qed_reader_next(reader, &row, &error), QED_READ_FAILED);
    assert_contains(error->message, "s has 3 lines but standard input has 1");
}

static void published_table_is_read(G_GNUC_UNUSED void **state)
{
    g_autofree char *path = shared_data("da/en-de/dev.tsv");
    g_auto(outcome) expected =
        run_shell("awk -F'\\t' 'NR > 1 { printf \"[%%s|%%s|%%s]\", $1, $2, $3 }' '%s'", path);
    g_autofree char *all = describe(&(qed_input){.path = path});
    assert_contains(all, "[999|");
    assert_string_equal(all, expected.out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(empty_sides_are_rows_in_every_format),
        scratch_test(stray_rows_change_nothing),
        scratch_test(headers_name_the_columns),
        scratch_test(unclear_tables_say_why),
        scratch_test(quotation_marks_in_tsv_are_text),
        scratch_test(csv_quoting_is_followed),
        scratch_test(lone_csv_quote_swallows_no_rows),
        scratch_test(bad_rows_keep_their_place_and_id),
        scratch_test(json_lines_are_read),
        scratch_test(parallel_files_fail_before_any_row),
        scratch_test(wrong_calls_are_usage_errors),
        scratch_test(pipes_are_answered_row_by_row),
        scratch_test(random_input_gives_sound_rows),
        scratch_test(parallel_pipe_is_counted_at_its_end),
        scratch_test(published_table_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
