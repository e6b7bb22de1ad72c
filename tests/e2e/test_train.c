// `qed train` on the tiny encoder, with sets whose rule it must learn.
#include "tests/support/toy_sets.h"
#include "tests/support/training.h"

#include <string.h>

enum { TRAIN_PAIRS = 96, DEV_PAIRS = 24, WORDS = 8 };

#define AFRESH "qed train --encoder encoder --dev dev -o out "
#define QUICKLY " --batch 8 --epochs 4 --rate 1e-3 --head-rate 1e-2 "
#define TRAIN AFRESH "--train train" QUICKLY

// The files of a finished model of one member, with the hash left out of a name.
#define FILES "ls -A out | sed 's/-[0-9a-f]*[.]safetensors//'"
#define FINISHED "learning-curve.svg\nmanifest.json\nprobe.json\nweights\n"

static int enter_scratch_with_sets(void **state)
{
    const int failed = enter_scratch_with_model(state);
    write_toy_set("train", TRAIN_PAIRS, WORDS, 1);
    write_toy_set("dev", DEV_PAIRS, WORDS, 2);
    write_toy_set("test", DEV_PAIRS, WORDS, 3);
    return failed;
}
#define training_test(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, enter_scratch_with_sets, leave_scratch)

// Each member's outputs, each list ending in "| ".
static void assert_members(const char *expected)
{
    g_autoptr(qed_model) model = qed_model_describe("out", NULL);
    assert_non_null(model);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < model->members->len; i++) {
        const qed_member *member = model->members->pdata[i];
        for (int output = 0; output < QED_OUTPUTS; output++)
            if (member->supplies[output])
                g_string_append_printf(text, "%s ", qed_output_names[output]);
        g_string_append(text, "| ");
    }
    assert_string_equal(text->str, expected);
}

static size_t rows_of_tensor(const char *name)
{
    g_autoptr(qed_model) model = qed_model_open("out", NULL);
    assert_non_null(model);
    return qed_tensors_shape(qed_first_member(model)->tensors, name).rows;
}

static void each_kind_of_training_learns_the_rule(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *command;
        size_t adapter_rows, weight_rows;
    } kinds[] = {{TRAIN "--freeze-encoder --epochs 12", 0, 0},
                 {TRAIN "--rank 32", 32, 0},
                 {TRAIN "--full", 0, TINY_INNER}};
    assert_knows("m", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        train(kinds[i].command);
        assert_knows("out", EVERYTHING);
        assert_int_equal(rows_of_tensor("layer.0.up.lora_b"), kinds[i].adapter_rows);
        assert_int_equal(rows_of_tensor("layer.0.up.weight"), kinds[i].weight_rows);
        assert_prints(FILES, FINISHED);
    }
}

// The rule is so plain that heads alone can learn it. Here they are random, and stay so.
static void the_encoder_itself_learns(G_GNUC_UNUSED void **state)
{
#define UNDER_FIXED_HEADS                                                                          \
    "qed train --init m --train train --dev dev -o out" QUICKLY "--head-rate 0 "
    train(UNDER_FIXED_HEADS "--rate 3e-3");
    assert_knows("out", EVERYTHING);
    train(UNDER_FIXED_HEADS "--full");
    assert_knows("out", EVERYTHING);
}

static void the_paper_has_a_member_for_each_task(G_GNUC_UNUSED void **state)
{
    train(TRAIN "--preset paper --epochs 6 --rate 3e-4");
    assert_members("hter | words gaps | source | ");
    assert_exits("qed train --init out --train train --dev dev -o next", 1, "but out has 3");
    assert_knows("out", EVERYTHING);
}

static void phase_one_teaches_all_but_the_source(G_GNUC_UNUSED void **state)
{
    assert_exits(AFRESH "--pretrain train --pretrain-epochs 4" QUICKLY, 0,
                 "nothing taught it the output 'source'");
    assert_members("words gaps hter | ");
}

static void phase_two_goes_on_from_phase_one(G_GNUC_UNUSED void **state)
{
    train("for end in src mt source_tags; do cp train.$end human.$end; done;" AFRESH
          "--pretrain train --pretrain-epochs 4 --train human" QUICKLY "--epochs 1 --rate 1e-5");
    assert_knows("out", EVERYTHING);
    assert_prints(FILES, FINISHED);
}

static void init_goes_on_from_a_model(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) before = rows_of(TRAIN "--langs en-de -o first && " SCORE "-m first");
    static const char *const kinds[] = {"--freeze-encoder", "--full", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(json_t) after =
            rows_of("qed train --init first --train train --dev dev -o out --langs ro-en %s" UNMOVED
                    "&& " SCORE "-m out",
                    kinds[i]);
        assert_true(largest_difference(before, after) < 1e-3);
    }
    assert_prints("qed models out | grep languages", "  languages  en-de ro-en\n");
}

static void a_teacher_stands_in_for_labels(G_GNUC_UNUSED void **state)
{
    train(TRAIN "-o teacher && rm train.*tags && sed -i 's/.*/0.5/' train.hter &&" TRAIN
                "--teacher teacher --teacher-weight 1");
    assert_knows("out", EVERYTHING);
    assert_exits("rm dev.*tags dev.hter dev.pe;" TRAIN "--teacher teacher", 1,
                 "found none of dev.hter");
}

static void post_edits_are_labelled_first(G_GNUC_UNUSED void **state)
{
    assert_exits("rm train.*tags train.hter dev.*tags dev.hter;" TRAIN, 0,
                 "labelling train from its post-edits");
    assert_knows("out", EVERYTHING & ~GAPS);
    assert_prints(FILES, FINISHED);
}

static void other_languages_are_flagged(G_GNUC_UNUSED void **state)
{
    train(TRAIN UNMOVED "--langs 'EN_de, ro-en'");
    assert_prints("for pair in en-de ro-en de-en; do " SCORE
                  "-m out --langs $pair | head -n 1 | grep -c untrained_pair; done",
                  "0\n0\n1\n");
}

static void a_set_may_have_only_some_labels(G_GNUC_UNUSED void **state)
{
    assert_exits("for end in src mt hter; do cp train.$end scores.$end; done; rm train.hter;" AFRESH
                 "--train scores" UNMOVED,
                 0, "nothing taught it the output 'gaps'");
    assert_members("hter | ");
    train(AFRESH "--train=scores train" QUICKLY);
    assert_knows("out", EVERYTHING);
}

static void rows_that_are_in_dev_are_dropped(G_GNUC_UNUSED void **state)
{
    train(TRAIN "--epochs 0.5 -o clean");
    assert_exits("for end in src mt tags source_tags hter; do head -n 5 dev.$end >>train.$end;"
                 "done;" TRAIN "--epochs 0.5",
                 0, "dropped 5 of 101 training rows");
    assert_prints("cmp clean/weights* out/weights*", "");
    assert_exits(AFRESH "--train dev", 1, "dev leaves no pair to train on");
}

static void a_very_long_pair_is_learnt_in_windows(G_GNUC_UNUSED void **state)
{
    write_toy_set("long", 1, 700, 4);
    train(AFRESH "--train long" QUICKLY "--epochs 8 --warm-up 0");
    g_autoptr(json_t) rows =
        rows_of("qed score -s long.src -t long.mt --pretokenized -m out --format wmt -o found &&"
                "qed eval long found --json");
    assert_true(figure_in(rows, QED_MT_WORDS) > 0.9);
}

// A copy of the program has no MPI module beside it.
static void without_mpi_no_rank_trains_on_its_own(G_GNUC_UNUSED void **state)
{
    assert_prints("mkdir bin && cp " QED_PROGRAM " bin && ! ldd bin/qed | grep libmpi", "");
    assert_exits("OMPI_COMM_WORLD_SIZE=2 bin/" TRAIN, 1, "one of 2 ranks, but cannot use MPI");
    assert_exits("SLURM_STEP_NUM_TASKS=3 bin/" TRAIN, 1, "one of 3 ranks, but cannot use MPI");
    assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
}

static void bad_input_is_named_before_training(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"sed -i '90s/ OK$//' bad.tags", "bad.tags:90: "},
        {"sed -i '90s/^/OK /' bad.source_tags", "bad.source_tags:90: "},
        {"sed -i '90s/OK/FINE/' bad.tags", "bad.tags:90: "},
        {"sed -i '90s/.*/nan/' bad.hter", "bad.hter:90: "},
        {"sed -i '90s/.*/1.5/' bad.hter", "bad.hter:90: "},
        {"sed -i '$d' bad.mt", "bad.src has 96 lines but bad.mt has 95"},
        {"rm bad.*tags bad.hter; sed -i '$d' bad.pe", "bad.pe has 95"},
        {"rm bad.*tags bad.hter bad.pe", "found none of bad.hter"},
    };
    static const char *const uses[] = {"--pretrain train --train test bad",
                                       "--pretrain bad --train test", "--train test --dev bad"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(outcome) run =
            run_shell("for file in train.*; do cp $file bad.${file#*.}; done; %s;" AFRESH "%s",
                      cases[i][0], uses[i % G_N_ELEMENTS(uses)]);
        assert_int_equal(run.status, 1);
        assert_contains(run.err, cases[i][1]);
        assert_null(strstr(run.err, "epoch"));
        assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
    }
}

static void wrong_calls_are_explained(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {AFRESH, "expected --train"},
        {TRAIN "--full --freeze-encoder", "exclude each other"},
        {TRAIN "--full --precision int8", "not int8"},
        {TRAIN "--rank 24", "multiple of 16"},
        {TRAIN "--rank 32 --full", "--full trains none"},
        {TRAIN "--teacher-weight 1", "needs a --teacher"},
        {TRAIN "--dropout nan", "--dropout is nan"},
        {TRAIN "--teacher m --teacher-weight 2", "--teacher-weight"},
        {TRAIN "--init m", "--init brings its own --encoder"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_exits(cases[i][0], 2, cases[i][1]);
    assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
}

// The kills fall in both phases, within epochs, and each long before the end.
static void check_resuming(const char *kind)
{
    g_autofree char *command =
        g_strconcat(TRAIN "--pretrain test --pretrain-epochs 5 --epochs 2.5 --eval-every 5 ",
                    "--patience 99 --dev-pairs 8 ", kind, NULL);
    assert_resumes(command);
}

static void a_killed_run_ends_with_the_same_bytes(G_GNUC_UNUSED void **state)
{
    check_resuming("");
    check_resuming("--full");
}

// New heads pass no gradient back, so it is the second step that ruins the adapter.
#define DIVERGE TRAIN "--rate 1e30 --checkpoint-every 0 "

static void a_loss_that_is_not_finite_stops_the_run(G_GNUC_UNUSED void **state)
{
    assert_exits(DIVERGE, 1, "not finite at step 3, on the batch train:");
    assert_prints("cp out/unfinished/*/checkpoint.safetensors kept; ls out", "unfinished\n");
    assert_exits(DIVERGE, 1, "going on from step 2 of");
    assert_prints("cmp kept out/unfinished/*/checkpoint.safetensors", "");

    // Other settings start afresh.
    g_autofree char *notices = notices_of(TRAIN "--epochs 0.1");
    assert_null(strstr(notices, "going on"));
    assert_prints("cmp kept out/unfinished/*/checkpoint.safetensors", "");
}

static void a_last_step_that_ruins_the_model_is_not_saved(G_GNUC_UNUSED void **state)
{
    assert_exits(DIVERGE "--epochs 0.17", 1, "not finite");
    assert_prints("! test -e out/manifest.json", "");
}

static void it_stops_early_without_gain(G_GNUC_UNUSED void **state)
{
    // On a dev set that says the opposite, it can only get worse.
    assert_prints("rm dev.*tags; awk '{print 1 - $1}' dev.hter >turned; mv turned dev.hter;" TRAIN
                  "--epochs 100 --eval-every 2 --patience 3 2>&1 | grep ', epoch' | tail -n 4 |"
                  "sed 's/.*(best)/best/; s/.*epoch.*/worse/'",
                  "best\nworse\nworse\nworse\n");
}

static void a_target_model_keeps_the_gaps_that_it_knew(G_GNUC_UNUSED void **state)
{
    train("sed -i -E 's/[A-Z]+ ([A-Z]+ )/\\1/g; s/ OK$//' train.tags;"
          "qed train --init m --per-task --train train --dev dev -o out" UNMOVED);
    assert_members("hter | words gaps | source | ");
}

static void it_says_first_what_the_data_cannot_give(G_GNUC_UNUSED void **state)
{
    assert_prints(
        "rm train.source_tags dev.hter;" TRAIN UNMOVED "2>&1 | head -n 3 | cut -d , -f 1",
        "qed: no label teaches the output 'source'\n"
        "qed: --dev has no labels for the output 'hter'\n"
        "qed: 96 pairs are few for a new model; --init qed-base starts from a trained one\n");
    assert_prints("qed train --init m --train train --dev test -o out" UNMOVED
                  "2>&1 | head -n 1 | cut -d , -f 1",
                  "qed: training\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        training_test(each_kind_of_training_learns_the_rule),
        training_test(the_encoder_itself_learns),
        training_test(the_paper_has_a_member_for_each_task),
        training_test(phase_one_teaches_all_but_the_source),
        training_test(phase_two_goes_on_from_phase_one),
        training_test(init_goes_on_from_a_model),
        training_test(a_teacher_stands_in_for_labels),
        training_test(post_edits_are_labelled_first),
        training_test(other_languages_are_flagged),
        training_test(a_set_may_have_only_some_labels),
        training_test(rows_that_are_in_dev_are_dropped),
        training_test(a_very_long_pair_is_learnt_in_windows),
        training_test(without_mpi_no_rank_trains_on_its_own),
        training_test(bad_input_is_named_before_training),
        training_test(wrong_calls_are_explained),
        training_test(a_killed_run_ends_with_the_same_bytes),
        training_test(a_loss_that_is_not_finite_stops_the_run),
        training_test(a_last_step_that_ruins_the_model_is_not_saved),
        training_test(it_stops_early_without_gain),
        training_test(a_target_model_keeps_the_gaps_that_it_knew),
        training_test(it_says_first_what_the_data_cannot_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
