#include "host/formats/out/format.h"
#include "host/formats/writer.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

// One letter a verdict: 'B' for BAD.
static GArray *make_verdicts(const char *letters)
{
    GArray *verdicts = g_array_new(false, false, sizeof(qed_verdict));
    for (; *letters; letters++) {
        const qed_verdict verdict = {*letters == 'B' ? 0.71F : 0.1F, *letters == 'B'};
        g_array_append_val(verdicts, verdict);
    }
    return verdicts;
}

static qed_result make_result(const char *src, const char *mt, const char *src_tags,
                              const char *mt_tags, const char *gap_tags)
{
    g_autoptr(qed_splitter) splitter = qed_splitter_new(true, NULL);
    return (qed_result){
        .segment = {.id = g_strdup("7"), .src = g_strdup(src), .mt = g_strdup(mt)},
        .hter = 0.31F,
        .src_words = qed_split_words(splitter, src),
        .mt_words = qed_split_words(splitter, mt),
        .verdicts = {[QED_SRC_WORDS] = make_verdicts(src_tags),
                     [QED_MT_WORDS] = make_verdicts(mt_tags),
                     [QED_GAPS] = make_verdicts(gap_tags)},
    };
}

static qed_result usual_result(void)
{
    qed_result result = make_result("bank", "Öl 河岸", "B", "OB", "OOB");
    result.flags = QED_FLAG_LONG | QED_FLAG_UNTRAINED_PAIR;
    return result;
}

static const qed_result UNSCORED = {
    .segment = {.id = "8", .src = "", .mt = "", .problem = "in:2: wrong"}};

static void write_rows(const char *path, const char *format, const qed_result *first,
                       const qed_result *second)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_writer) writer =
        qed_writer_open(&(qed_output){.path = path, .format = format}, &error);
    assert_no_error(error);
    assert_true(!first || qed_writer_add(writer, "m", first, NULL));
    assert_true(!second || qed_writer_add(writer, "m", second, NULL));
    assert_true(qed_writer_finish(writer, NULL));
}

static void check_file(const char *path, const char *expected)
{
    g_autofree char *text = read_text(path);
    assert_string_equal(text, expected);
}

static void check_file_holds(const char *path, const char *part)
{
    g_autofree char *text = read_text(path);
    assert_contains(text, part);
}

static void jsonl_rows_are_exact(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result = usual_result();
    write_rows("out", NULL, &result, &UNSCORED);
    g_autofree char *expected = g_strdelimit(
        g_strdup("{'id': '7', 'model': 'm', 'src': 'bank', 'mt': 'Öl 河岸', 'hter': 0.31, "
                 "'flags': ['long', 'untrained_pair'], 'mt_words': ["
                 "{'word': 'Öl', 'start': 0, 'end': 2, 'p_bad': 0.1, 'tag': 'OK'}, "
                 "{'word': '河岸', 'start': 3, 'end': 5, 'p_bad': 0.71, 'tag': 'BAD'}], 'gaps': ["
                 "{'at': 0, 'p_bad': 0.1, 'tag': 'OK'}, {'at': 3, 'p_bad': 0.1, 'tag': 'OK'}, "
                 "{'at': 5, 'p_bad': 0.71, 'tag': 'BAD'}], 'src_words': ["
                 "{'word': 'bank', 'start': 0, 'end': 4, 'p_bad': 0.71, 'tag': 'BAD'}]}\n"
                 "{'id': '8', 'model': 'm', 'src': '', 'mt': '', 'hter': null, "
                 "'flags': ['bad_input'], 'error': 'in:2: wrong', "
                 "'mt_words': [], 'gaps': [], 'src_words': []}\n"),
        "'", '"');
    check_file("out", expected);
}

static void check_number(float number)
{
    g_auto(qed_result) result = usual_result();
    g_autoptr(GString) row = g_string_new(NULL);
    result.hter = number;
    qed_jsonl_output.put_row(&(qed_page){.files = {row}}, "m", &result);
    g_autofree char *expected = g_strdup_printf("\"hter\": %.6g,", number);
    assert_contains(row->str, expected);
}

static void jsonl_numbers_are_those_of_printf(G_GNUC_UNUSED void **state)
{
    static const float edges[] = {0, 1e-5F, 1e-4F, 1e-3F, 0.01F, 0.1F, 0.999999F, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
        check_number(nextafterf(edges[i], 0));
        check_number(edges[i]);
        check_number(nextafterf(edges[i], 1));
    }
    for (int i = 1; i < 1024; i++) {
        check_number((float)i / 1024); // many lie halfway between two answers
        check_number(expf((float)-i / 100));
    }
}

static void check_reads_back(const char *path, const qed_result *result)
{
    write_rows(path, NULL, result, NULL);
    g_autoptr(qed_reader) reader = qed_reader_open(&(qed_input){.path = path}, NULL);
    g_auto(qed_segment) row = {0};
    assert_int_equal(qed_reader_next(reader, &row, NULL), QED_READ_ROW);
    assert_string_equal(row.id, result->segment.id);
    assert_string_equal(row.src, result->segment.src);
    assert_string_equal(row.mt, result->segment.mt);
}

static void output_reads_back(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) awkward = make_result("\"a\\ \n\t", "\033[1m😀", "O", "O", "OO");
    awkward.hter = NAN;
    check_reads_back("out.jsonl", &awkward);
    g_auto(qed_result) usual = usual_result();
    check_reads_back("out.tsv", &usual);
}

#define TSV_HEADER "id\thter\tflags\tsrc\tmt\ttags\tsource_tags\tbad_words\terror\n"

static void tsv_rows_are_exact(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result = usual_result();
    write_rows("OUT.TSV", NULL, &result, &UNSCORED);
    check_file("OUT.TSV", TSV_HEADER
               "7\t0.310000\tlong,untrained_pair\tbank\tÖl 河岸\tOK OK OK BAD BAD\tBAD\t河岸\t\n"
               "8\t\tbad_input\t\t\t\t\t\tin:2: wrong\n");
    write_rows("none.tsv", NULL, NULL, NULL);
    check_file("none.tsv", TSV_HEADER);
}

static void tsv_text_stays_text(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) formula = make_result("a\tb\r\nc", "=SUM(A1)", "OOO", "B", "OO");
    g_auto(qed_result) quotes = make_result("\"open", "\"shut\"", "O", "O", "OO");
    write_rows("out.tsv", NULL, &formula, &quotes);
    check_file_holds("out.tsv", "\ta b  c\t'=SUM(A1)\tOK BAD OK\tOK OK OK\t'=SUM(A1)\t\n");
    check_file_holds("out.tsv", "\t'\"open\t\"shut\"\t");
}

static void wmt_files_match_line_for_line(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result = usual_result();
    write_rows("out", "wmt", &UNSCORED, &result);
    check_file("out.hter", "nan\n0.310000\n");
    check_file("out.tags", "\nOK OK OK BAD BAD\n");
    check_file("out.source_tags", "\nBAD\n");
}

static void unfinished_output_leaves_no_file(G_GNUC_UNUSED void **state)
{
    const qed_output output = {.path = "out", .format = "wmt"};
    qed_writer *abandoned = qed_writer_open(&output, NULL);
    assert_true(qed_writer_add(abandoned, "m", &UNSCORED, NULL) &&
                qed_writer_flush(abandoned, NULL));
    qed_writer_free(abandoned);

    assert_int_equal(symlink("/dev/full", "out.source_tags"), 0);
    g_autoptr(qed_writer) writer = qed_writer_open(&output, NULL);
    g_autoptr(GError) error = NULL;
    assert_true(qed_writer_add(writer, "m", &UNSCORED, NULL));
    assert_false(qed_writer_finish(writer, &error));
    assert_contains(error->message, "out.source_tags: No space left");
    g_auto(outcome) left = run_shell("ls -A");
    assert_string_equal(left.out, "out.source_tags\n");
}

static void text_sets_tags_under_words(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result = usual_result();
    write_rows("out.txt", NULL, &result, &UNSCORED);
    check_file_holds("out.txt", "\n#7  HTER 0.310  [long, untrained_pair]\n"
                                "  source  bank\n"
                                "   words  BAD\n"
                                "  MT      · Öl  · 河岸 ^\n"
                                "   words    OK    BAD\n"
                                "   gaps   OK    OK     BAD\n"
                                "\n#8  [bad_input]  not scored: in:2: wrong\n");
}

static void control_characters_do_not_reach_the_screen(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result = make_result("\033[2J", "a\xC2\x9B\b", "O", "O", "OO");
    result.segment.id[0] = '\a';
    write_rows("out.txt", NULL, &result, NULL);
    check_file_holds("out.txt",
                     "#�  HTER 0.310\n  source  �[2J\n   words  OK\n  MT      · a�� ·\n");
}

static char *show_on_terminal(const qed_result *result, unsigned short columns)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = columns}), 0);
    write_rows(ptsname(terminal), "text", result, NULL);
    GString *screen = g_string_new(NULL);
    for (char byte; read(terminal, &byte, 1) == 1;)
        g_string_append_c(screen, byte);
    close(terminal);
    return g_string_free(screen, false);
}

static void terminal_gets_colour_and_its_own_width(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result = usual_result();
    g_setenv("TERM", "xterm", true);
    g_unsetenv("NO_COLOR");
    g_autofree char *coloured = show_on_terminal(&result, 80);
    assert_contains(coloured, "\033[1;31m河岸\033[0m");

    g_setenv("NO_COLOR", "1", true);
    g_autofree char *narrow = show_on_terminal(&result, 21);
    assert_null(strchr(narrow, '\033'));
    assert_contains(narrow,
                    "  MT      · Öl\r\n   words    OK\r\n   gaps   OK\r\n  MT      · 河岸 ^\r\n");
}

static void check_refusal(const char *path, const char *format, const qed_input *input,
                          const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(qed_writer_open(&(qed_output){path, format, input}, &error));
    assert_int_equal(error->code, QED_ERROR_USAGE);
    assert_contains(error->message, part);
}

static void no_format_is_passed_off_as_another(G_GNUC_UNUSED void **state)
{
    check_refusal(NULL, "yaml", NULL,
                  "unknown format 'yaml'; the formats are text, jsonl, tsv, wmt");
    check_refusal("out.html", NULL, NULL, "out.html: no format goes with .html");
    check_refusal("out.CSV", NULL, NULL, "no format goes with .CSV");
    check_refusal(NULL, "wmt", NULL, "-o PREFIX");
    write_rows("out.csv", "tsv", NULL, NULL);
    check_file("out.csv", TSV_HEADER);
}

static void inputs_and_their_labels_are_safe(G_GNUC_UNUSED void **state)
{
    g_auto(outcome) made = run_shell("touch dev.src dev.mt in.tsv; ln -s in.tsv link.tsv");
    const qed_input table = {.path = "in.tsv"},
                    set = {.src_path = "./dev.src", .mt_path = "dev.mt"};
    check_refusal("link.tsv", NULL, &table, "link.tsv is also an input");
    check_refusal("dev.mt", NULL, &set, "dev.mt is also an input");

    g_autoptr(qed_writer) unlabelled = qed_writer_open(&(qed_output){"dev", "wmt", &set}, NULL);
    assert_non_null(unlabelled);
    write_text("dev.tags", "OK\n");
    check_refusal("dev", "wmt", &set, "dev.tags holds labels of the set being scored");
    write_text("again.tags", "OK\n");
    g_autoptr(qed_writer) repeated = qed_writer_open(&(qed_output){"again", "wmt", &set}, NULL);
    assert_non_null(repeated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(jsonl_rows_are_exact),
        cmocka_unit_test(jsonl_numbers_are_those_of_printf),
        scratch_test(output_reads_back),
        scratch_test(tsv_rows_are_exact),
        scratch_test(tsv_text_stays_text),
        scratch_test(wmt_files_match_line_for_line),
        scratch_test(unfinished_output_leaves_no_file),
        scratch_test(text_sets_tags_under_words),
        scratch_test(control_characters_do_not_reach_the_screen),
        scratch_test(terminal_gets_colour_and_its_own_width),
        scratch_test(no_format_is_passed_off_as_another),
        scratch_test(inputs_and_their_labels_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
