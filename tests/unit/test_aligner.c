#include "host/align/aligner.h"
#include "host/base/key_table.h"
#include "tests/support/sentences.h"
#include "tests/support/support.h"

// Takes `links`.
static void assert_links(GArray *links, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < links->len; i++) {
        const qed_link link = g_array_index(links, qed_link, i);
        g_string_append_printf(text, "%s%u-%u", i ? " " : "", link.src, link.target);
    }
    g_array_unref(links);
    assert_string_equal(text->str, expected);
}

static GArray *align_texts(const qed_aligner *aligner, const char *src_text,
                           const char *target_text)
{
    g_autoptr(qed_sentence) src = sentence_of(src_text);
    g_autoptr(qed_sentence) target = sentence_of(target_text);
    return qed_align(aligner, src, target);
}

static int train_on_toy_corpus(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    *state = qed_aligner_new();
    for (int i = 0; i < 300; i++) {
        g_autoptr(GString) src_text = g_string_new(NULL);
        g_autoptr(GString) target_text = g_string_new(NULL);
        make_toy_pair(random, src_text, target_text);
        g_autoptr(qed_sentence) src = sentence_of(src_text->str);
        g_autoptr(qed_sentence) target = sentence_of(target_text->str);
        qed_aligner_add(*state, src, target);
    }
    qed_aligner_train(*state, 0);
    return 0;
}

static int free_aligner(void **state)
{
    qed_aligner_free(*state);
    return 0;
}

static void learnt_words_are_linked_against_the_diagonal(void **state)
{
    assert_links(align_texts(*state, "saa sab sac sad", "tad TAC tab taa"), "0-3 1-2 2-1 3-0");
    assert_links(align_texts(*state, "saa sab sac", "tac taa"), "0-1 2-0");
}

static void new_words_are_linked_by_spelling_or_else_by_place(void **state)
{
    assert_links(align_texts(*state, "२०१९ saa Oslo", "oslo taa 2019"), "0-2 1-1 2-0");
    assert_links(align_texts(*state, "one two", "eins zwei"), "0-0 1-1");
    assert_links(align_texts(*state, "", "taa"), "");
    assert_links(align_texts(*state, "saa", ""), "");
}

static void long_pairs_are_linked_in_pieces(void **state)
{
    enum { WORDS = 1000 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < WORDS; i++)
        g_string_append_printf(text, "%d ", i);
    g_autoptr(GArray) links = align_texts(*state, text->str, text->str);
    assert_int_equal(links->len, WORDS);
    for (guint i = 0; i < WORDS; i++) {
        assert_int_equal(g_array_index(links, qed_link, i).src, i);
        assert_int_equal(g_array_index(links, qed_link, i).target, i);
    }
}

static qed_aligner *stored(const qed_aligner *aligner, size_t most_entries)
{
    g_autoptr(GBytes) saved = qed_aligner_save(aligner, most_entries);
    assert_true(g_bytes_get_size(saved) <= (most_entries + 1) * QED_KEY_BYTES);
    return qed_aligner_open(saved);
}

static void a_stored_aligner_links_as_the_trained_one(void **state)
{
    g_autoptr(qed_aligner) aligner = stored(*state, 1000);
    assert_links(align_texts(aligner, "saa sab sac sad", "tad TAC tab taa"), "0-3 1-2 2-1 3-0");
    new_words_are_linked_by_spelling_or_else_by_place(&(void *){aligner});
    long_pairs_are_linked_in_pieces(&(void *){aligner});
}

static void a_stored_aligner_keeps_probabilities_to_a_few_percent(void **state)
{
    g_autoptr(qed_aligner) aligner = stored(*state, 1000);
    g_autoptr(qed_sentence) src = sentence_of("saa sab sac");
    g_autoptr(qed_sentence) target = sentence_of("tac taa tab");
    qed_choice exact[QED_SIDES][3], kept[QED_SIDES][3];
    g_array_unref(
        qed_align_with_choices(*state, src, target, (qed_choice *[]){exact[0], exact[1]}));
    g_array_unref(qed_align_with_choices(aligner, src, target, (qed_choice *[]){kept[0], kept[1]}));
    for (int side = 0; side < QED_SIDES; side++)
        for (int i = 0; i < 3; i++) {
            assert_int_equal(kept[side][i].partner, (i + 1 + side) % 3);
            assert_near(kept[side][i].probability / exact[side][i].probability, 1, 0.04);
        }
}

static void with_no_room_it_links_by_spelling_or_else_by_place(void **state)
{
    g_autoptr(qed_aligner) aligner = stored(*state, 0);
    assert_links(align_texts(aligner, "saa sab", "tab taa"), "0-0 1-1");
    assert_links(align_texts(aligner, "Oslo 2019", "2019 Oslo"), "0-1 1-0");
}

// 1-1 and then 1-2 grow from 0-0. 3-5 joins two lone words; 0-4 is far from any link.
static void directions_are_joined_by_grow_diag_final_and(G_GNUC_UNUSED void **state)
{
    qed_choice of_src[] = {{0, 1}, {-1, 0}, {-1, 0}, {5, 1}};
    qed_choice of_target[] = {{0, 1}, {1, 1}, {1, 1}, {-1, 0}, {0, 1}, {-1, 0}};
    bool room[QED_CELLS(4, 6)];
    qed_link links[4 + 6];
    const int count =
        qed_join_directions((qed_choice *[]){of_src, of_target}, (int[]){4, 6}, room, links);
    assert_links(g_array_append_vals(g_array_new(false, false, sizeof *links), links, count),
                 "0-0 1-1 1-2 3-5");
}

static void assert_unparsed(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(qed_parse_links(text, 2, 3, &error));
    assert_contains(error->message, message);
}

static void links_are_parsed_and_checked(G_GNUC_UNUSED void **state)
{
    assert_links(qed_parse_links(" 1-2\t 0-0 ", 2, 3, NULL), "0-0 1-2");
    assert_links(qed_parse_links("", 0, 0, NULL), "");
    assert_unparsed("0-0 2-1", "the link 2-1 is out of range: the sentences have 2 and 3 words");
    assert_unparsed("1-3", "out of range");
    assert_unparsed("1", "found '1'");
    assert_unparsed("1--1", "found '1--1'");
    assert_unparsed("1-1p", "found '1-1p'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(learnt_words_are_linked_against_the_diagonal),
        cmocka_unit_test(new_words_are_linked_by_spelling_or_else_by_place),
        cmocka_unit_test(long_pairs_are_linked_in_pieces),
        cmocka_unit_test(a_stored_aligner_links_as_the_trained_one),
        cmocka_unit_test(a_stored_aligner_keeps_probabilities_to_a_few_percent),
        cmocka_unit_test(with_no_room_it_links_by_spelling_or_else_by_place),
        cmocka_unit_test(directions_are_joined_by_grow_diag_final_and),
        cmocka_unit_test(links_are_parsed_and_checked),
    };
    return cmocka_run_group_tests(tests, train_on_toy_corpus, free_aligner);
}
