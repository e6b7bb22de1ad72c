#include "host/formats/wmt_set.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>

static void write_sound_set(void)
{
    write_text("set.src", "the  house\nyes\n");
    write_text("set.mt", "das Haus \n\n");
    write_text("set.tags", "OK bad Ok OK BAD\r\nBAD\r\n");
    write_text("set.source_tags", "BAD OK\nBAD\n");
    write_text("set.hter", "0.500000\n 1 \n");
}

static size_t count_examples(const char *prefix, qed_wmt_use use, GError **error)
{
    g_autoptr(qed_wmt_set) set = qed_wmt_set_open(prefix, (qed_wmt_options){.use = use}, error);
    size_t count = 0;
    for (qed_example example; set && qed_wmt_set_next(set, &example, error) == QED_READ_ROW;
         count++)
        qed_example_clear(&example);
    return count;
}

static void assert_tags(const GByteArray *tags, const char *expected)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    for (guint i = 0; i < tags->len; i++)
        g_string_append_printf(digits, "%d", tags->data[i]);
    assert_string_equal(digits->str, expected);
}

static void assert_refused(qed_wmt_use use, const char *message)
{
    g_autoptr(GError) error = NULL;
    count_examples("set", use, &error);
    assert_contains(error ? error->message : NULL, message);
}

static void assert_spoils_training(const char *path, const char *text, const char *message)
{
    write_sound_set();
    write_text(path, text);
    assert_refused(QED_WMT_TRAINING, message);
    assert_int_equal(g_remove(path), 0);
}

static void tags_are_parted_into_words_and_gaps(G_GNUC_UNUSED void **state)
{
    write_sound_set();
    g_autoptr(qed_wmt_set) set =
        qed_wmt_set_open("set", (qed_wmt_options){.use = QED_WMT_TRAINING}, NULL);
    g_auto(qed_example) first = {0};
    assert_int_equal(qed_wmt_set_next(set, &first, NULL), QED_READ_ROW);
    assert_string_equal(first.src, "the  house");
    assert_string_equal(first.mt, "das Haus ");
    assert_near(first.hter, 0.5, 0);
    assert_tags(first.tags[QED_MT_WORDS], "10");
    assert_tags(first.tags[QED_GAPS], "001");
    assert_tags(first.tags[QED_SRC_WORDS], "10");

    g_auto(qed_example) second = {0};
    assert_int_equal(qed_wmt_set_next(set, &second, NULL), QED_READ_ROW);
    assert_int_equal(second.line, 2);
    assert_tags(second.tags[QED_MT_WORDS], "");
    assert_tags(second.tags[QED_GAPS], "1");
    assert_int_equal(qed_wmt_set_next(set, &(qed_example){0}, NULL), QED_READ_END);
}

static void one_tag_a_word_means_no_gaps(G_GNUC_UNUSED void **state)
{
    write_text("set.mt", "a b c\nd\n");
    write_text("set.tags", "OK BAD BAD\nOK OK OK\n");
    g_autoptr(qed_wmt_set) set =
        qed_wmt_set_open("set", (qed_wmt_options){.use = QED_WMT_EVALUATION}, NULL);
    g_auto(qed_example) example = {0};
    assert_int_equal(qed_wmt_set_next(set, &example, NULL), QED_READ_ROW);
    assert_tags(example.tags[QED_MT_WORDS], "011");
    assert_true(!example.tags[QED_GAPS] && !example.tags[QED_SRC_WORDS] && !example.src);
    assert_true(isnan(example.hter));
    assert_refused(QED_WMT_EVALUATION, "set.tags:2: found 3 tags, expected 1");
}

static void faults_are_named_with_file_and_line(G_GNUC_UNUSED void **state)
{
    assert_spoils_training("set.tags", "OK OK OK OK\nOK\n",
                           "set.tags:1: found 4 tags, expected 5 for the 2 words of set.mt");
    assert_spoils_training("set.tags", "OK OK OK OK OK\nGOOD\n", "set.tags:2: tag 1 is 'GOOD'");
    assert_spoils_training("set.source_tags", "OK OK\nOK OK\n", "set.source_tags:2: found 2 tags");
    assert_spoils_training("set.hter", "0\nnan\n", "set.hter:2: the HTER is nan");
    assert_spoils_training("set.hter", "0,5\n1\n", "set.hter:1: expected one finite number");
    assert_spoils_training("set.hter", "0\n\n", "set.hter:2: expected one finite number");
    assert_spoils_training("set.hter", "0\n1e99\n", "set.hter:2: expected one finite number");
    assert_spoils_training("set.mt", "das Haus\n\xFF\n", "set.mt:2: ");
    assert_spoils_training("set.hter", "0\n", "set.src has 2 lines but set.hter has 1");
    assert_spoils_training("set.hter", "0\n0\n0\n0\n", "set.src has 2 lines but set.hter has 4");
}

static void training_asks_for_more_than_evaluation(G_GNUC_UNUSED void **state)
{
    assert_refused(QED_WMT_EVALUATION, "found none of set.hter");
    assert_spoils_training("set.hter", "0\n1.5\n", "set.hter:2: the HTER 1.5 is not within 0 to 1");
    write_text("set.hter", "-2\n1.5\n");
    assert_int_equal(g_remove("set.mt"), 0);
    assert_refused(QED_WMT_TRAINING, "set.mt");
    assert_int_equal(count_examples("set", QED_WMT_EVALUATION, NULL), 2);
    write_text("set.tags", "OK\nOK OK\n");
    assert_refused(QED_WMT_EVALUATION, "set.tags:2: found 2 tags, but words and gaps make an odd");
}

static void public_sets_are_read_whole(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *prefix;
        size_t lines;
    } sets[] = {{"wmt20/en-zh/dev", 1000},
                {"mlqe-pe/si-en/dev", 1000},
                {"wmt18/en-lv.nmt/dev", 1000},
                {"mqm/en-de/dev", 1005}};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        g_autofree char *prefix = shared_data(sets[i].prefix);
        assert_int_equal(count_examples(prefix, QED_WMT_TRAINING, NULL), sets[i].lines);
    }
}

static void a_set_without_labels_is_raw_text(G_GNUC_UNUSED void **state)
{
    write_text("raw.src", "Close it, please.\n");
    write_text("raw.mt", "Bitte schließen!\n");
    g_autoptr(qed_wmt_set) set =
        qed_wmt_set_open("raw", (qed_wmt_options){.may_be_raw = true}, NULL);
    g_auto(qed_example) example = {0};
    assert_int_equal(qed_wmt_set_next(set, &example, NULL), QED_READ_ROW);
    assert_string_equal(example.src, "Close it , please .");
    assert_string_equal(example.mt, "Bitte schließen !");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(tags_are_parted_into_words_and_gaps),
        scratch_test(one_tag_a_word_means_no_gaps),
        scratch_test(faults_are_named_with_file_and_line),
        scratch_test(training_asks_for_more_than_evaluation),
        cmocka_unit_test(public_sets_are_read_whole),
        cmocka_unit_test(a_set_without_labels_is_raw_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
