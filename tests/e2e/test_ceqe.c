// CEQE through `qed train` and `qed score`, with no cache of downloads.
#include "tests/support/sentences.h"
#include "tests/support/toy_sets.h"
#include "tests/support/training.h"

#include <glib/gstdio.h>
#include <string.h>

#define SMALL " --units " G_STRINGIFY(TINY_UNITS) " --embedding 16 --filters 16 "
#define CEQE "qed train --arch ceqe --dev dev -o out --vocabulary 64 --dev-pairs 24" SMALL
#define QUICKLY " --batch 16 --epochs 8 --rate 2e-3 --head-rate 5e-2 --dropout 0.1 --bad-weight 3 "
#define TRAIN CEQE "--train train --affix-rows 64" QUICKLY
#define GO_ON "qed train --init ../model --train ../train --dev ../dev --dev-pairs 8 -o out "
#define PAIRS "qed score -m model --pretokenized "

// All tests share a folder with a model of the confusing language.
static int train_shared_model(void **state)
{
    const int failed = enter_scratch_with_model(state);
    g_autofree char *nowhere = g_build_filename(*state, "no-cache", NULL);
    g_setenv("HF_HUB_CACHE", nowhere, true);
    g_setenv("HF_HOME", nowhere, true);
    g_setenv("HF_HUB_OFFLINE", "1", true);
    write_confusing_set("train", 480, 1);
    write_confusing_set("dev", 48, 2);
    write_confusing_set("test", 48, 3);
    train(TRAIN "--dev-pairs 48 -o model && paste test.src test.mt >test.tsv");
    return failed;
}

// Below that, a test has a folder of its own, with sets whose rule is quicker to learn.
static int enter_folder(G_GNUC_UNUSED void **state)
{
    if (g_mkdir("own", 0777) != 0 || g_chdir("own") != 0)
        return -1;
    write_toy_set("train", 96, 8, 1);
    write_toy_set("dev", 24, 8, 2);
    write_toy_set("test", 24, 8, 3);
    return 0;
}

static int leave_folder(G_GNUC_UNUSED void **state)
{
    const int failed = g_chdir("..");
    assert_prints("rm -r own", "");
    return failed;
}
#define training_test(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

static qed_ceqe_design design_of(const char *folder)
{
    g_autoptr(qed_model) model = qed_model_describe(folder, NULL);
    assert_non_null(model);
    assert_int_equal(qed_first_member(model)->architecture, QED_CEQE);
    return qed_first_member(model)->design;
}

// So small a network finds the rule of the gaps last, and in a short run only with luck.
static void assert_learnt(const char *model, unsigned outputs)
{
    g_autoptr(json_t) rows = evaluation_of(model);
    for (int output = 0; output < QED_OUTPUTS; output++)
        if (outputs >> output & 1 && !(figure_in(rows, output) > 0.75))
            fail_msg("%s has %g for %s", model, figure_in(rows, output), qed_output_names[output]);
}

static void it_learns_errors_that_only_the_source_shows(G_GNUC_UNUSED void **state)
{
    assert_learnt("model", EVERYTHING);
    assert_false(g_file_test("no-cache", G_FILE_TEST_EXISTS));
}

static void a_killed_run_ends_with_the_same_bytes(G_GNUC_UNUSED void **state)
{
    assert_resumes(TRAIN "--pretrain test --pretrain-epochs 3 --epochs 4 --batch 8 --eval-every 3 "
                         "--patience 99 --dev-pairs 8 --decay 0.5");
}

static void the_paper_learns_without_our_additions(G_GNUC_UNUSED void **state)
{
    train(CEQE "--train train --preset paper" QUICKLY);
    const qed_ceqe_design design = design_of("out");
    assert_true(design.baseline_features && !design.own_features && design.affix_rows == 0);
    assert_learnt("out", EVERYTHING & ~GAPS);
}

static void each_part_can_be_left_out(G_GNUC_UNUSED void **state)
{
    train(TRAIN UNMOVED "--without 'conv, pos,features,extras,subwords'");
    const qed_ceqe_design design = design_of("out"), bare = {.embedding = 16, .units = TINY_UNITS};
    assert_memory_equal(&design, &bare, sizeof bare);
}

static void phase_two_goes_on_from_phase_one(G_GNUC_UNUSED void **state)
{
    train("for end in src mt source_tags; do cp train.$end human.$end; done;" CEQE
          "--pretrain train --pretrain-epochs 8 --train human" QUICKLY "--epochs 2 --rate 1e-5");
    assert_learnt("out", EVERYTHING & ~GAPS);
}

static void a_teacher_stands_in_for_labels(G_GNUC_UNUSED void **state)
{
    train("cp ../train.* ../dev.* ../test.* . && rm train.*tags train.hter train.pe &&" TRAIN
          "--teacher ../model --epochs 3");
    assert_learnt("out", EVERYTHING & ~GAPS);
}

static void init_goes_on_from_a_model_with_its_tables(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) before = rows_of("cd .. && " SCORE "-m model");
    g_autoptr(json_t) after =
        rows_of("qed train --init ../model --train train --dev dev -o out" UNMOVED
                "&& cd .. && " SCORE "-m own/out");
    assert_near(largest_difference(before, after), 0, 1e-3);
}

static void parallel_text_teaches_it_words(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("more.src", "more.ref", 200);
    train(TRAIN UNMOVED "--parallel more");
    g_autoptr(qed_model) model = qed_model_open("out", NULL);
    g_autoptr(qed_tables) tables = qed_tables_read(qed_first_member(model)->tensors, NULL);
    g_autoptr(qed_sentence) src = sentence_of("saa sab sac");
    g_autoptr(qed_sentence) target = sentence_of("tac tab taa");
    g_autoptr(GArray) links = qed_align(tables->aligner, src, target);
    const qed_link crossed[] = {{0, 2}, {1, 1}, {2, 0}};
    assert_int_equal(links->len, G_N_ELEMENTS(crossed));
    assert_memory_equal(links->data, crossed, sizeof crossed);
    assert_exits("sed -i '$d' more.ref;" TRAIN "--parallel more", 1, "more.ref has 199");
}

static void post_edits_are_labelled_first_and_once(G_GNUC_UNUSED void **state)
{
    assert_prints("rm train.*tags train.hter dev.*tags dev.hter;" TRAIN
                  "2>&1 | grep -c 'labelling train from its post-edits'",
                  "1\n");
    assert_learnt("out", EVERYTHING & ~GAPS);
    assert_prints("! test -e out/unfinished", "");
}

// In place of their words these sets have tags, which then alone tell the rule.
static void a_set_may_bring_tags_and_links(G_GNUC_UNUSED void **state)
{
    train("for set in train dev test; do rm $set.pe; cp $set.mt $set.mt_pos; cp $set.src "
          "$set.src_pos;"
          "awk '{print \"0-0 1-1 2-2 3-3 4-4 5-5 6-6 7-7\"}' $set.mt >$set.alignments;"
          "sed -i \"s/[^ ]*/w/g\" $set.mt; awk -v set=$set '{print \"v v v v v v v\", set NR}' "
          "$set.mt >$set.src;"
          "done;" TRAIN "--without features,extras");
    assert_learnt("out -a test.alignments --src-pos test.src_pos --mt-pos test.mt_pos",
                  EVERYTHING & ~GAPS);
    assert_knows("out", 0);
    assert_exits("sed -i '90s/7-7/7-8/' train.alignments;" TRAIN, 1,
                 "train.alignments:90: the link 7-8 is out of range");
}

static void wrong_calls_of_train_are_explained(G_GNUC_UNUSED void **state)
{
#define BERING "qed train --encoder ../encoder --train train --dev dev -o out "
    static const char *const cases[][2] = {
        {TRAIN "--full", "marks 'bering' do not apply to --arch ceqe"},
        {TRAIN "--encoder ../encoder", "marks 'bering' do not apply"},
        {TRAIN "--rank 16", "marks 'bering' do not apply"},
        {BERING "--units 40", "marks 'ceqe' do not apply to --arch bering"},
        {BERING "--without conv", "marks 'ceqe' do not apply"},
        {BERING "--parallel train", "marks 'ceqe' do not apply"},
        {GO_ON "--freeze-encoder", "do not apply to --arch ceqe"},
        {GO_ON "--units 40", "--init brings its own sizes"},
        {GO_ON "--arch bering", "is a ceqe model, not bering"},
        {TRAIN "--arch lstm", "ceqe"},
        {TRAIN "--without gru", "subwords"},
        {TRAIN "--filters 20", "filters must be a multiple of 16"},
        {TRAIN "--table-size -1", "--table-size is -1"},
        {TRAIN "--precision int8", "CEQE trains in f32 or bf16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_exits(cases[i][0], 2, cases[i][1]);
    assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
}

static void write_annotated_pair(void)
{
    assert_prints("head -n 1 test.tsv | cut -f 1 | cut -d ' ' -f 1-2 >one.src; echo 'w w' >one.mt;"
                  "echo >unlinked; echo 1-2 >far; echo A B >tags;"
                  "for w in 1 2; do echo 0 0 0 0 0 0 0 0 0 1 1 1 1 5 5 1 1 1 5 5; done |"
                  "tr ' ' '\\t' >features",
                  "");
}
#define ONE PAIRS "-s one.src -t one.mt "

static void given_links_and_features_are_used(G_GNUC_UNUSED void **state)
{
    write_annotated_pair();
    g_autoptr(json_t) own = rows_of(ONE);
    g_autoptr(json_t) unlinked = rows_of(ONE "-a unlinked");
    g_autoptr(json_t) featured = rows_of(ONE "--features features");
    g_autoptr(json_t) tagged = rows_of(ONE "--src-pos tags --mt-pos tags");
    assert_true(largest_difference(own, unlinked) > 0);
    assert_true(largest_difference(own, featured) > 0);
    // This model has met no tags, so it keeps to its own classes.
    assert_near(largest_difference(own, tagged), 0, 0);
}

static void wrong_calls_of_score_are_explained(G_GNUC_UNUSED void **state)
{
    write_annotated_pair();
    assert_exits(ONE "-a far", 1, "far:1: the link 1-2 is out of range");
    assert_exits(ONE "--mt-pos far", 1, "far:1: found 1 tags for the 2 words of the MT");
    assert_exits(ONE "--src-pos absent", 1, "absent");
    assert_exits(ONE "-a unlinked --on-error flag", 2, "cannot go with --on-error flag");
    assert_exits("qed score -m model -s one.src -t one.mt -a unlinked", 2, "need --pretokenized");
    assert_exits("qed score -m m -s one.src -t one.mt --pretokenized -a unlinked", 2,
                 "only for a CEQE model");
}

static bool has_flag(const json_t *rows, size_t index, const char *flag)
{
    const json_t *flags = json_object_get(json_array_get(rows, index), "flags");
    for (size_t i = 0; i < json_array_size(flags); i++)
        if (strcmp(json_string_value(json_array_get(flags, i)), flag) == 0)
            return true;
    return false;
}

// More of the shortest pairs than a batch has room for, and each side far longer than the other.
static void sentences_of_any_length_get_every_verdict(G_GNUC_UNUSED void **state)
{
    static const unsigned lengths[][2] = {{400, 400}, {3000, 3000}, {1, 3000}, {3000, 1}, {1, 1}};
    const size_t kinds = G_N_ELEMENTS(lengths), count = 700;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        for (int side = 0; side < QED_SIDES; side++) {
            for (unsigned word = 0; word < lengths[MIN(i, kinds - 1)][side]; word++)
                g_string_append(text, side == QED_SOURCE_SIDE ? "one " : "eins ");
            g_string_append_c(text, side == QED_SOURCE_SIDE ? '\t' : '\n');
        }
    write_text("lengths.tsv", text->str);
    g_autoptr(json_t) rows = rows_of(PAIRS "lengths.tsv");
    assert_int_equal(json_array_size(rows), count);
    for (size_t i = 0; i < count; i++) {
        const unsigned *words = lengths[MIN(i, kinds - 1)];
        g_autoptr(GArray) numbers = numbers_at(rows, i);
        assert_int_equal(numbers->len, words[0] + 2 * words[1] + 2);
        assert_int_equal(has_flag(rows, i, "long"), words[0] + words[1] > 1000);
        assert_near(hter_at(rows, i), hter_at(rows, MIN(i, kinds - 1)), 0);
    }
}

static void a_long_pair_is_judged_as_well_as_its_sentences(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) rows =
        rows_of("for end in src mt source_tags; do cat train.$end | head -n 300 | paste -s -d ' ' "
                ">long.$end; done;" PAIRS
                "-s long.src -t long.mt --format wmt -o found && qed eval long found --json");
    assert_true(figure_in(rows, QED_SRC_WORDS) > 0.5);
}

static void a_result_does_not_depend_on_its_neighbours(G_GNUC_UNUSED void **state)
{
    static const char *const ways[] = {"--precision f32", "--precision bf16", "--precision int8",
                                       "--precision f32 --gemm clblast"};
    // The numbers of the lines are their ids, and put them back in order.
    assert_prints("paste train.src train.mt | awk '{print NR \"\\t\" $0}' >body; printf "
                  "'id\\tsrc\\tmt\\n' >head;"
                  "cat head body >all.tsv; sort -k 2 body | cat head - >shuffled.tsv;"
                  "tail -n 1 body | cat head - >alone.tsv",
                  "");
    g_autoptr(json_t) exact = rows_of(PAIRS "all.tsv %s", ways[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(json_t) rows =
            rows_of(PAIRS "all.tsv %s -o all.jsonl && sort all.jsonl >sorted && " PAIRS
                          "shuffled.tsv %s | sort | cmp - sorted && " PAIRS
                          "alone.tsv %s | grep -qFx -f - sorted && cat all.jsonl",
                    ways[i], ways[i], ways[i]);
        assert_near(largest_difference(rows, exact), 0, strstr(ways[i], "f32") ? 2e-4 : 0.2);
    }
}

static void composed_and_decomposed_accents_are_alike(G_GNUC_UNUSED void **state)
{
    g_autofree char *text = read_text("test.tsv");
    g_autofree char *decomposed = g_utf8_normalize(text, -1, G_NORMALIZE_NFD);
    assert_string_not_equal(text, decomposed);
    write_text("decomposed.tsv", decomposed);
    g_autoptr(json_t) rows = rows_of(PAIRS "test.tsv");
    g_autoptr(json_t) others = rows_of(PAIRS "decomposed.tsv");
    assert_near(largest_difference(rows, others), 0, 0);
    for (size_t i = 0; i < json_array_size(rows); i++)
        assert_false(has_flag(rows, i, "untrained_pair") || has_flag(others, i, "untrained_pair"));
}

static void an_unseen_script_is_flagged_on_either_side(G_GNUC_UNUSED void **state)
{
    assert_prints(
        "head -n 1 test.tsv | awk -F '\\t' -v other='Этот банк сегодня закрыт до самого вечера'"
        " '{print; print other \"\\t\" $2; print $1 \"\\t\" other}' >scripts.tsv",
        "");
    g_autoptr(json_t) rows = rows_of(PAIRS "scripts.tsv");
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(has_flag(rows, i, "untrained_pair"), i > 0);
}

static void an_ensemble_with_a_bering_model_takes_the_mean(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) ceqe = rows_of(SCORE "-m model");
    g_autoptr(json_t) bering = rows_of(SCORE "-m m");
    g_autoptr(json_t) both = rows_of(SCORE "-m m -m model");
    g_autoptr(GArray) a = numbers_at(ceqe, 0);
    g_autoptr(GArray) b = numbers_at(bering, 0);
    g_autoptr(GArray) mean = numbers_at(both, 0);
    assert_int_equal(mean->len, a->len);
    for (unsigned i = 0; i < mean->len; i++)
        assert_near(2 * g_array_index(mean, double, i),
                    g_array_index(a, double, i) + g_array_index(b, double, i), 4e-4);
}

static void a_dev_set_without_errors_leaves_the_thresholds(G_GNUC_UNUSED void **state)
{
    train("sed -i s/BAD/OK/g dev.*tags; qed train --init ../model --train train --dev dev -o "
          "out" UNMOVED);
    g_autoptr(qed_model) before = qed_model_describe("../model", NULL);
    g_autoptr(qed_model) after = qed_model_describe("out", NULL);
    assert_memory_equal(qed_first_member(before)->thresholds, qed_first_member(after)->thresholds,
                        sizeof(float[QED_TAG_KINDS]));
}

static void sets_may_have_another_encoding(G_GNUC_UNUSED void **state)
{
#define OF_MANY_KINDS TRAIN UNMOVED "--parallel train --pretrain raw --pretrain-epochs 0.1 "
    train("cp ../train.* ../dev.* . && cp train.pe train.ref && cp dev.mt dev.mt_pos &&"
          "for end in src mt pe; do cp ../test.$end raw.$end; done &&" OF_MANY_KINDS "-o plain");
    assert_exits("for file in train.* dev.* raw.*; do iconv -f utf-8 -t cp1252 $file >saved; mv "
                 "saved $file; done;" OF_MANY_KINDS,
                 1, "name it with --encoding");
    train(OF_MANY_KINDS "--encoding windows-1252 && cmp plain/weights* out/weights*");
    assert_prints("qed eval dev dev --encoding windows-1252 | grep -c 'Pearson  1.0000'", "1\n");
}

static void init_adds_to_the_languages_that_it_knew(G_GNUC_UNUSED void **state)
{
#define COUNT_FLAGS "qed score -s test.src -t test.mt -m out | grep -c untrained_pair;"
    train("for set in train dev test; do sed -i 's/[a-z]/ж/g; s/[A-Z]/Ю/g' $set.src $set.mt "
          "$set.pe; done;"
          "for set in train dev; do awk -v set=$set '{$8 = length(set) NR; print}' $set.src >own; "
          "mv own $set.src; done;"
          "qed train --init ../model --train train --dev dev -o out" UNMOVED);
    assert_prints(COUNT_FLAGS "cp ../test.src ../test.mt .;" COUNT_FLAGS ":", "0\n0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_learns_errors_that_only_the_source_shows),
        training_test(a_killed_run_ends_with_the_same_bytes),
        training_test(the_paper_learns_without_our_additions),
        training_test(each_part_can_be_left_out),
        training_test(phase_two_goes_on_from_phase_one),
        training_test(a_teacher_stands_in_for_labels),
        training_test(init_goes_on_from_a_model_with_its_tables),
        training_test(parallel_text_teaches_it_words),
        training_test(post_edits_are_labelled_first_and_once),
        training_test(a_set_may_bring_tags_and_links),
        training_test(wrong_calls_of_train_are_explained),
        cmocka_unit_test(given_links_and_features_are_used),
        cmocka_unit_test(wrong_calls_of_score_are_explained),
        cmocka_unit_test(sentences_of_any_length_get_every_verdict),
        cmocka_unit_test(a_long_pair_is_judged_as_well_as_its_sentences),
        cmocka_unit_test(a_result_does_not_depend_on_its_neighbours),
        cmocka_unit_test(composed_and_decomposed_accents_are_alike),
        cmocka_unit_test(an_unseen_script_is_flagged_on_either_side),
        cmocka_unit_test(an_ensemble_with_a_bering_model_takes_the_mean),
        training_test(a_dev_set_without_errors_leaves_the_thresholds),
        training_test(sets_may_have_another_encoding),
        training_test(init_adds_to_the_languages_that_it_knew),
    };
    return cmocka_run_group_tests(tests, train_shared_model, leave_scratch);
}
