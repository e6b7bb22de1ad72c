// What `qed score` makes of its input.
#include "tests/support/scores.h"

#include <gio/gio.h>
#include <string.h>

#define SCORE "qed score -m m "

enum { MIXED_PAIRS = 200 };

static void append_words(GString *text, GRand *random, int count)
{
    static const char *const words[] = {"the", "bank", "Tür", "Fahrkarten", "is", "und", "42", "."};
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
}

// JSONL with ids. Most are short, and a few need several windows.
static void write_mixed_pairs(const char *path, int count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        const int most = i % 50 == 1 ? 400 : i % 10 == 0 ? 60 : 12;
        g_string_append_printf(text, "{\"id\": %d, \"src\": \"", i);
        append_words(text, random, g_rand_int_range(random, 1 + most / 12, most));
        g_string_append(text, "\", \"mt\": \"");
        append_words(text, random, g_rand_int_range(random, 1 + most / 12, most));
        g_string_append(text, "\"}\n");
    }
    write_text(path, text->str);
}

// Writes each line only once the one before has been answered.
static char *score_line_by_line(const char *path, const char *option)
{
    g_autoptr(GSubprocess) qed =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL,
                         QED_PROGRAM, "score", "-m", "m", option, "-", NULL);
    GOutputStream *questions = g_subprocess_get_stdin_pipe(qed);
    g_autoptr(GDataInputStream) replies =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(qed));
    g_autofree char *text = read_text(path);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    GString *all = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        assert_true(g_output_stream_printf(questions, NULL, NULL, NULL, "%s\n", *line));
        g_autofree char *reply = g_data_input_stream_read_line(replies, NULL, NULL, NULL);
        assert_non_null(reply);
        g_string_append_printf(all, "%s\n", reply);
    }
    assert_true(g_output_stream_close(questions, NULL, NULL));
    assert_true(g_subprocess_wait_check(qed, NULL, NULL));
    return g_string_free(all, false);
}

static void a_result_is_the_same_alone_batched_shuffled_or_on_one_thread(G_GNUC_UNUSED void **state)
{
    static const char *const options[] = {"--precision=f32", "--precision=bf16", "--precision=int8",
                                          "--gemm=clblast"};
    write_mixed_pairs("in", MIXED_PAIRS);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *alone = score_line_by_line("in", options[i]);
        write_text("alone", alone);
        g_autofree char *comparison = g_strdup_printf(
            "set -e; score() { " SCORE "%s \"$@\"; }; score in | cmp - alone;"
            "POCL_MAX_PTHREAD_COUNT=1 POCL_CPU_MAX_CU_COUNT=1 score in | cmp - alone;"
            "shuf --random-source=alone in >shuffled; sort alone >sorted;"
            "score shuffled | sort | cmp - sorted; grep -q '\"long\"' alone",
            options[i]);
        assert_prints(comparison, "");
    }
}

static void back_ends_agree_in_f32(G_GNUC_UNUSED void **state)
{
    write_mixed_pairs("in", 3);
    g_autoptr(json_t) own = rows_of(SCORE "in --precision f32 --gemm own");
    g_autoptr(json_t) clblast = rows_of(SCORE "in --gemm clblast");
    g_autoptr(json_t) portable = rows_of("QED_ISA=portable " SCORE "in --precision f32 --gemm own");
    assert_near(largest_difference(own, clblast), 0, 1e-4);
    assert_near(largest_difference(own, portable), 0, 1e-4);
}

// Oclgrind calls itself a GPU, so qed makes the choices that it would make on one.
static void an_emulated_gpu_agrees_too(G_GNUC_UNUSED void **state)
{
    write_text("in", "the\tdie\n");
    g_autoptr(json_t) usual = rows_of(SCORE "in --precision f32");
    g_autoptr(json_t) emulated = rows_of("oclgrind --log log " SCORE "in");
    assert_near(largest_difference(usual, emulated), 0, 1e-4);
    assert_prints("cat log", "");
}

static void small_precisions_stay_near_f32(G_GNUC_UNUSED void **state)
{
    write_mixed_pairs("in", 3);
    g_autoptr(json_t) exact = rows_of(SCORE "in --precision f32");
    g_autoptr(json_t) bf16 = rows_of(SCORE "in --precision bf16");
    g_autoptr(json_t) int8 = rows_of(SCORE "in --precision int8");
    assert_in_range(1e6 * largest_difference(exact, bf16), 10, 5000);
    assert_in_range(1e6 * largest_difference(exact, int8), 10, 20000);
}

static void empty_sides_keep_their_rows(G_GNUC_UNUSED void **state)
{
    write_text("s", "Good day\nGood day\n\n\n  \n");
    write_text("t", "Guten Tag\n\nGuten Tag\n\n \t\n");
    g_autoptr(json_t) rows = rows_of(SCORE "-s s -t t");
    const double expected[] = {1, 1, 0, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_near(hter_at(rows, i + 1), expected[i], 0);
    assert_prints(SCORE "-s s -t t | grep -o '\"flags[^]]*' | tr -d '\" ' | cut -d[ -f2",
                  "\nempty_mt\nempty_src\nempty_src,empty_mt\nempty_src,empty_mt\n");
    assert_prints(SCORE "- </dev/null", "");
}

static void a_copy_is_flagged_but_not_a_number(G_GNUC_UNUSED void **state)
{
    write_text("in", "Please close the door.\tPlease close the door.\n2024\t2024\n");
    assert_prints(SCORE "in --format tsv | cut -f3", "flags\ncopied\n\n");
}

static void offsets_slice_the_text(G_GNUC_UNUSED void **state)
{
    const char *mt = "Zwei  Boote 😀 liegen im Hafen.";
    const char *expected[] = {"Zwei", "Boote", "😀", "liegen", "im", "Hafen", "."};
    g_autoptr(json_t) rows = rows_of("printf 'Two boats\\t%s\\n' | " SCORE, mt);
    json_t *words = json_object_get(json_array_get(rows, 0), "mt_words");
    json_t *gaps = json_object_get(json_array_get(rows, 0), "gaps");
    assert_int_equal(json_array_size(words), G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        int start = 0, end = 0, gap = -1;
        json_unpack(json_array_get(words, i), "{s:i, s:i}", "start", &start, "end", &end);
        json_unpack(json_array_get(gaps, i), "{s:i}", "at", &gap);
        g_autofree char *slice = g_utf8_substring(mt, start, end);
        assert_string_equal(slice, expected[i]);
        assert_int_equal(gap, start);
    }
}

static void the_end_of_a_long_pair_is_really_scored(G_GNUC_UNUSED void **state)
{
    enum { WORDS = 400, LAST_MT_WORD = 1 + WORDS };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) text = g_string_new(NULL);
    append_words(text, random, WORDS);
    g_autofree char *pairs = g_strdup_printf("%s door\t%s Tür\n%s door\t%s Boot\n", text->str,
                                             text->str, text->str, text->str);
    write_text("in", pairs);
    assert_prints(SCORE "in --format tsv | cut -f3", "flags\nlong\nlong\n");
    g_autoptr(json_t) rows = rows_of(SCORE "in --pretokenized");
    g_autoptr(GArray) a = numbers_at(rows, 0);
    g_autoptr(GArray) b = numbers_at(rows, 1);
    assert_int_equal(a->len, 1 + 3 * (WORDS + 1) + 1);
    for (unsigned i = 0; i < a->len; i++)
        assert_true(g_array_index(a, double, i) > 0 && g_array_index(a, double, i) < 1);
    assert_true(g_array_index(a, double, LAST_MT_WORD) != g_array_index(b, double, LAST_MT_WORD));
}

static void rows_that_need_no_model_stay_in_order(G_GNUC_UNUSED void **state)
{
    assert_prints("(cat in.tsv; yes 'word\t' | head -20000; cat in.tsv) >many;" SCORE
                  "many --format tsv | awk 'NR > 1 && $1 != NR - 1 { print } END { print NR }'",
                  "20007\n");
}

static void bad_input_leaves_no_output_file(G_GNUC_UNUSED void **state)
{
    write_text("s", "a\nb\nc\n");
    write_text("t", "x\ny\n");
    write_text("dirty", "a\tb\nc\t\xff\nd\te\n");
    assert_exits(SCORE "-s s -t t -o out.jsonl", 1, "s has 3 lines");
    assert_exits(SCORE "-s s -t t -o out --format wmt", 1, "t has 2");
    assert_exits(SCORE "dirty -o out.jsonl", 1, "dirty:2");
    assert_prints("ls -A", "dirty\nencoder\nin.tsv\nm\ns\nt\n");
}

static void bad_rows_can_be_flagged_instead(G_GNUC_UNUSED void **state)
{
    assert_prints("sed '2s/window/\\xff/' in.tsv >dirty;" SCORE "in.tsv | sed 2d >clean", "");
    assert_exits(SCORE "dirty --on-error flag >out", 0, "1 of 3 rows");
    assert_prints("sed 2d out | cmp - clean && grep -n 'null.*bad_input' out | cut -c1", "2\n");
}

static void each_format_gives_each_pair_its_own_record(G_GNUC_UNUSED void **state)
{
    static const char *const sources[] = {"The bank is closed .", "Open the window", "Two boats"};
    g_autoptr(json_t) rows = rows_of(SCORE "in.tsv");
    g_auto(outcome) text = run_shell(SCORE "in.tsv --format text | tr -s ' '");
    g_auto(outcome) tsv = run_shell(SCORE "in.tsv -o out.tsv && cat out.tsv");
    g_autoptr(GString) hter = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        const double score = hter_at(rows, i);
        assert_true(score != hter_at(rows, (i + 1) % 3));
        assert_string_equal(json_string_value(json_object_get(json_array_get(rows, i), "src")),
                            sources[i]);
        g_autofree char *block =
            g_strdup_printf("#%zu HTER %.3f\n source %s", i + 1, score, sources[i]);
        g_autofree char *line = g_strdup_printf("\n%zu\t%.6f\t\t%s\t", i + 1, score, sources[i]);
        assert_contains(text.out, block);
        assert_contains(tsv.out, line);
        g_string_append_printf(hter, "%.6f\n", score);
    }
    assert_prints(SCORE "in.tsv --format wmt -o out && cat out.hter", hter->str);
}

static void wmt_output_is_read_by_eval(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) report =
        rows_of("cut -f1 in.tsv >gold.src; cut -f2 in.tsv >gold.mt; for set in gold ours; do " SCORE
                "-s gold.src -t gold.mt --pretokenized --format wmt -o $set; done;"
                "qed eval gold ours --json | tr -d '\\n'");
    double pearson = 0, mcc = 0;
    json_unpack(report, "[{s:F, s:{s:F}}]", "pearson", &pearson, "target", "mcc", &mcc);
    assert_near(pearson, 1, 1e-6);
    assert_near(mcc, 1, 1e-6);
}

static void a_spreadsheets_encodings_give_the_same_results(G_GNUC_UNUSED void **state)
{
    assert_prints(SCORE "in.tsv | tee plain | wc -l", "3\n");
    assert_prints("(printf '\\357\\273\\277'; sed 's/$/\\r/' in.tsv) >marked;" SCORE
                  "marked | cmp - plain",
                  "");
    assert_prints("iconv -f utf-8 -t utf-16 in.tsv >wide;" SCORE "wide | cmp - plain", "");
    assert_exits("iconv -f utf-8 -t windows-1252 in.tsv >old;" SCORE "old", 1, "--encoding");
    assert_prints(SCORE "old --encoding windows-1252 | cmp - plain", "");
}

static void untrained_languages_are_flagged(G_GNUC_UNUSED void **state)
{
    assert_prints(SCORE "in.tsv --langs en-US:DE --format tsv | cut -f3", "flags\n\n\n\n");
    assert_prints(SCORE "in.tsv --langs de-en | grep -c untrained_pair", "3\n");
}

static void wrong_calls_exit_with_2_and_failures_with_1(G_GNUC_UNUSED void **state)
{
    assert_exits(SCORE "in.tsv --fast", 2, "--fast");
    assert_exits(SCORE "in.tsv in.tsv", 2, "--help");
    assert_exits(SCORE "-s in.tsv", 2, "-t");
    assert_exits(SCORE "in.tsv --precision int4", 2, "int8");
    assert_exits(SCORE "in.tsv --precision int8 --gemm clblast", 2, "f32 only");
    assert_exits(SCORE "in.tsv --on-error skip", 2, "flag");
    assert_exits(SCORE "in.tsv --langs german", 2, "no language pair");
    assert_exits(SCORE "in.tsv --format wmt", 2, "-o");
    assert_exits(SCORE "absent.tsv", 1, "absent.tsv");
    assert_exits(SCORE "in.tsv --device 99", 1, "'qed devices'");
    assert_exits(SCORE "in.tsv >/dev/full", 1, "No space left");
    assert_prints("qed score --help | grep -c 'lower is better'", "1\n");
}

static void usual_ways_of_calling_work(G_GNUC_UNUSED void **state)
{
    assert_prints("qed score --help >help; qed help score | cmp - help", "");
    assert_prints(SCORE "in.tsv --format TSV | cut -f1", "id\n1\n2\n3\n");
    assert_prints("cp -r m ./-n; qed models m -- -n | grep -v '^ '", "m\n-n\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        model_test(a_result_is_the_same_alone_batched_shuffled_or_on_one_thread),
        model_test(back_ends_agree_in_f32),
        model_test(an_emulated_gpu_agrees_too),
        model_test(small_precisions_stay_near_f32),
        model_test(empty_sides_keep_their_rows),
        model_test(a_copy_is_flagged_but_not_a_number),
        model_test(offsets_slice_the_text),
        model_test(the_end_of_a_long_pair_is_really_scored),
        model_test(rows_that_need_no_model_stay_in_order),
        model_test(bad_input_leaves_no_output_file),
        model_test(bad_rows_can_be_flagged_instead),
        model_test(each_format_gives_each_pair_its_own_record),
        model_test(wmt_output_is_read_by_eval),
        model_test(a_spreadsheets_encodings_give_the_same_results),
        model_test(untrained_languages_are_flagged),
        model_test(wrong_calls_exit_with_2_and_failures_with_1),
        model_test(usual_ways_of_calling_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
