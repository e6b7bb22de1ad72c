// The models that come with qed.
#include "host/models/store.h"
#include "host/scoring/known_answers.h"
#include "tests/support/scores.h"

#define OFFLINE "export HF_HUB_CACHE=empty; "
#define EXAMPLE QED_SOURCE_DIR "/docs/examples/en-de.tsv"

static void with_nothing_pulled_the_tiny_model_scores_and_says_so_once(G_GNUC_UNUSED void **state)
{
    assert_prints(OFFLINE "qed score " EXAMPLE " 2>notices | grep -c '\"model\": \"qed-tiny\"';"
                          "grep -c 'qed pull' notices; qed models | grep default",
                  "8\n1\nqed-tiny (default)\n");
    assert_prints(OFFLINE "qed score -m qed-tiny " EXAMPLE " 2>&1 >out | grep pull || true", "");
    assert_exits(OFFLINE "qed score -m qed-base " EXAMPLE, 1, "qed pull");
}

// A stored model's tables mean something only while keys and features are computed as they were.
static void a_stored_ceqe_model_gives_the_results_that_it_gave(G_GNUC_UNUSED void **state)
{
    static const double expected[] = {0.116094, 0.067613, 0.185574, 0.140856,
                                      0.416442, 0.246939, 0.929136, 0.833143};
    g_autoptr(json_t) rows = rows_of("qed score -m qed-tiny --precision f32 " EXAMPLE);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_near(hter_at(rows, i), expected[i], 1e-4);
}

static void the_tiny_model_flags_languages_that_it_never_saw(G_GNUC_UNUSED void **state)
{
    write_text("in.tsv",
               "The cat is asleep on the sofa.\tDie Katze schläft auf dem Sofa.\n"
               "The cat is asleep on the sofa.\tLe chat dort sur le canapé du salon.\n"
               "The cat is asleep on the sofa.\t猫はソファで寝ています。\n"
               "El gato duerme en el sofá de la sala.\tThe cat is asleep on the sofa.\n"
               "Pisica doarme pe canapea în sufragerie.\tThe cat is asleep on the sofa.\n");
    assert_prints("qed score -m qed-tiny in.tsv --format tsv | grep untrained_pair | cut -f1",
                  "2\n3\n4\n");
}

static void each_opens_has_a_card_and_a_recipe_and_keeps_to_its_size(G_GNUC_UNUSED void **state)
{
    assert_prints("cd " QED_SOURCE_DIR "/host/weights; qed models >/dev/null &&"
                  "for limit in base:7 fast:4 tiny:8 wmt20-en-de:7 micro:1; do cd qed-${limit%:*};"
                  "test -s README.md -a -x recipe.sh -a $(cat * | wc -c) -le $((${limit#*:} << 20))"
                  " || echo $limit; cd ..; done",
                  "");
}

static void those_for_the_daemon_have_a_known_probe(G_GNUC_UNUSED void **state)
{
    static const char *const folders[] = {QED_SOURCE_DIR "/host/weights/qed-base",
                                          QED_SOURCE_DIR "/host/weights/qed-tiny"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autoptr(qed_model) model = qed_model_describe(folders[i], NULL);
        g_autoptr(GPtrArray) answers = qed_read_known_answers(model, NULL);
        if (!answers || answers->len == 0)
            fail_msg("run 'qed models --record-probe %s'", folders[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(with_nothing_pulled_the_tiny_model_scores_and_says_so_once),
        scratch_test(a_stored_ceqe_model_gives_the_results_that_it_gave),
        scratch_test(the_tiny_model_flags_languages_that_it_never_saw),
        scratch_test(each_opens_has_a_card_and_a_recipe_and_keeps_to_its_size),
        scratch_test(those_for_the_daemon_have_a_known_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
