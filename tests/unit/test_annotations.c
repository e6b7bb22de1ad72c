// Files of alignments, parts of speech and Marmot's features.
#include "host/formats/annotations.h"
#include "tests/support/support.h"

#include <stdio.h>

// The eleven features and the MT's tag, between columns that are not read.
#define ROW(features, tag) "2\t2\t1.0\tw\tl\tr\ts\tsl\tsr\t" features "\t" tag "\tSRC\tw|l\n"
#define PLAIN ROW("0\t0\t0\t0\t0\t0\t0.1\t0.1\t0.1\t0\t0", "X")
#define VARIED ROW("1\t0\t1\t0\t2\t3\t0.4\t0.6\t1.0\t4\t5", "NN")

enum { PAIRS = 2 };
static const char *const pairs[PAIRS][QED_SIDES] = {{"a b c", "x y"}, {"d", "z"}};

static const char *const sound[][2] = {
    {"set.src_pos", "A B C\nD\n"},
    {"set.mt_pos", "U\tV\nW\n"},
    {"set.alignments", "2-0 0-1\n\n"},
    {"set.features", PLAIN VARIED "\n" PLAIN "\n"},
};

// An array of qed_annotations, or NULL.
static GPtrArray *read_set(GError **error)
{
    g_autoptr(qed_annotation_reader) reader = qed_annotation_reader_of_set("set", NULL, error);
    assert_non_null(reader);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)qed_annotations_free);
    for (int i = 0; i < PAIRS; i++) {
        qed_annotations *next = NULL;
        if (!qed_annotation_reader_next(reader, pairs[i][0], pairs[i][1], &next, error))
            return NULL;
        g_ptr_array_add(all, next);
    }
    return qed_annotation_reader_finish(reader, error) ? g_steal_pointer(&all) : NULL;
}

static GPtrArray *read_sound_set(void)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *all = read_set(&error);
    assert_no_error(error);
    return all;
}

static void check_sound_files(const char *start, const char *line_end, const char *end)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sound); i++) {
        g_autoptr(GString) text = g_string_new(sound[i][1]);
        g_string_replace(text, "\n", line_end, 0);
        write_text(sound[i][0], g_string_append(g_string_prepend(text, start), end)->str);
    }
    g_autoptr(GPtrArray) all = read_sound_set();
    const qed_annotations *first = all->pdata[0], *second = all->pdata[1];
    assert_string_equal(first->pos[QED_SOURCE_SIDE]->words[0], "A");
    assert_string_equal(first->pos[QED_TARGET_SIDE]->words[1], "V");
    assert_string_equal(second->pos[QED_TARGET_SIDE]->words[0], "W");
    const qed_link by_source[] = {{0, 1}, {2, 0}};
    assert_int_equal(first->links->len, 2);
    assert_memory_equal(first->links->data, by_source, sizeof by_source);
    assert_int_equal(second->links->len, 0);
    const qed_baseline varied = {.is_stop_word = 1,
                                 .is_name = 1,
                                 .longest_before = 2,
                                 .longest_after = 3,
                                 .back_off = {0.4F, 0.6F, 1},
                                 .source_before = 4,
                                 .source_after = 5};
    assert_memory_equal(&g_array_index(first->baselines, qed_baseline, 1), &varied, sizeof varied);
    assert_int_equal(second->baselines->len, 1);
}

static void files_are_read_however_their_lines_end(G_GNUC_UNUSED void **state)
{
    check_sound_files("", "\n", "");
    check_sound_files("\xef\xbb\xbf", "\r\n", "");
    check_sound_files("", "\n", "\n \t\n\n");
}

static void a_set_may_have_none_of_them(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) all = read_sound_set();
    assert_null(all->pdata[0]);
}

static void
features_bring_the_tags_of_the_mt_and_need_no_last_empty_line(G_GNUC_UNUSED void **state)
{
    write_text("set.features", PLAIN VARIED "\n" PLAIN);
    g_autoptr(GPtrArray) all = read_sound_set();
    const qed_annotations *first = all->pdata[0];
    assert_string_equal(first->pos[QED_TARGET_SIDE]->words[1], "NN");
    assert_null(first->pos[QED_SOURCE_SIDE]);
    assert_null(first->links);
}

static void faults_are_named_by_file_and_line(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"set.alignments", "0-0\n0-1\n", ":2: the link 0-1 is out of range"},
        {"set.alignments", "3-0\n0-0\n", ":1: the link 3-0 is out of range"},
        {"set.alignments", "0-0\n0:0\n", ":2: expected a link such as 0-2"},
        {"set.alignments", "0-0\n", " ends too soon: it has nothing for pair 2"},
        {"set.alignments", "\n\n\n0-0\n", ":4: the text has only 2 pairs"},
        {"set.src_pos", "A B\nD\n", ":1: found 2 tags for the 3 words of the source"},
        {"set.src_pos", "", " ends too soon: it has nothing for pair 1"},
        {"set.mt_pos", "U V\nW W\n", ":2: found 2 tags for the 1 words of the MT"},
        {"set.mt_pos", "U V\nW\nW\n", ":3: the text has only 2 pairs"},
        {"set.mt_pos", "U V\n\xff\n", ":2: "},
        {"set.features", PLAIN "\n" PLAIN, ":2: found 1 rows for the 2 MT words of pair 1"},
        {"set.features", PLAIN PLAIN PLAIN, ":3: expected an empty line after the 2 MT words"},
        {"set.features", PLAIN PLAIN "\n", " ends too soon: it has nothing for pair 2"},
        {"set.features", PLAIN PLAIN "\n" PLAIN "\n" PLAIN, ":6: the text has only 2 pairs"},
        {"set.features", PLAIN "1\t2\n", ":2: expected at least 20 tab-separated columns, found 2"},
        {"set.features", ROW("0\t0\t0\t0\t6\t0\t1\t1\t1\t0\t0", "X"), ":1: column 14 is '6'"},
        {"set.features", ROW("nan\t0\t0\t0\t0\t0\t1\t1\t1\t0\t0", "X"), ":1: column 10 is 'nan'"},
        {"set.features", ROW("0\t0\t0\t0\t0\t0\t1\t1\t1\t0\t", "X"), ":1: column 20 is ''"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_text(cases[i][0], cases[i][1]);
        g_autoptr(GError) error = NULL;
        assert_null(read_set(&error));
        g_autofree char *expected = g_strconcat(cases[i][0], cases[i][2], NULL);
        assert_contains(error->message, expected);
        assert_true(g_error_matches(error, QED_ERROR, QED_ERROR_INPUT));
        assert_int_equal(remove(cases[i][0]), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(files_are_read_however_their_lines_end),
        scratch_test(a_set_may_have_none_of_them),
        scratch_test(features_bring_the_tags_of_the_mt_and_need_no_last_empty_line),
        scratch_test(faults_are_named_by_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
