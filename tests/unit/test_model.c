// Manifests, model folders, and what a model says about precisions and languages.
#include "host/models/manifest.h"
#include "tests/support/expect.h"
#include "tests/support/tiny_model.h"

static const char manifest[] =
    "{'format_version': 1, 'name': 'm', 'pairs': ['en-de', 'ro-en'], 'members': [{"
    " 'architecture': 'bering', 'outputs': ['gaps', 'hter'],"
    " 'encoder': {'name': 'acme/encoder', 'revision': 'abc', 'sha256': {'config.json': '01'}},"
    " 'template': '<s> MT </s> SRC </s>', 'layer_mix': [0.25, 0.75], 'pooling': 'first',"
    " 'thresholds': {'words': 0.5, 'gaps': 0.125, 'source': 0.25},"
    " 'weights': {'file': 'w', 'sha256': '02'}}, {"
    " 'architecture': 'ceqe', 'outputs': ['words'], 'embedding': 32, 'affix_rows': 100,"
    " 'pos_embedding': 16, 'filters': 48, 'units': 20, 'baseline_features': 1, 'own_features': 0,"
    " 'thresholds': {'words': 0.75, 'gaps': 0.5, 'source': 0.5},"
    " 'weights': {'file': 'v', 'sha256': '03'}}], 'fidelity': {'int8': {"
    " 'pairs': 9, 'hter_difference': 0.001, 'tag_agreement': 0.995, 'metric_drop': 0.002}}}";

static json_t *altered(const char *old, const char *new_text)
{
    g_autoptr(GString) text = g_string_new(manifest);
    assert_int_equal(g_string_replace(text, old, new_text, 1), 1);
    return json_loads(g_strdelimit(text->str, "'", '"'), 0, NULL);
}

static void a_manifest_is_read_and_written_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) given = altered("'m'", "'mine'");
    g_autoptr(qed_model) model = qed_manifest_parse(given, NULL);
    assert_string_equal(model->name, "mine");
    const qed_member *member = model->members->pdata[0];
    assert_true(member->supplies[QED_GAPS] && !member->supplies[QED_MT_WORDS]);
    assert_int_equal(member->pooling, QED_POOL_FIRST);
    assert_near(member->thresholds[QED_SRC_WORDS], 0.25, 0);
    member = model->members->pdata[1];
    const qed_ceqe_design design = {.embedding = 32,
                                    .affix_rows = 100,
                                    .pos_embedding = 16,
                                    .filters = 48,
                                    .units = 20,
                                    .baseline_features = 1};
    assert_int_equal(member->architecture, QED_CEQE);
    assert_memory_equal(&member->design, &design, sizeof design);
    g_autoptr(json_t) written = qed_manifest_of(model);
    assert_true(json_equal(written, given));
}

static void what_is_wrong_in_a_manifest_is_named(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"'format_version': 1", "'format_version': 2, 'novelty': 1", "format_version is 2"},
        {"'name': 'm'", "'name': 'm', 'novelty': 1", "unknown setting: novelty"},
        {"'pooling'", "'novelty': 1, 'pooling'", "unknown setting: novelty"},
        {"'revision'", "'novelty'", "unknown setting: novelty"},
        {"'file'", "'novelty': 1, 'file'", "unknown setting: novelty"},
        {"'words'", "'novelty': 1, 'words'", "unknown setting: novelty"},
        {"'metric_drop'", "'novelty': 1, 'metric_drop'", "unknown setting: novelty"},
        {"'pooling': 'first',", "", "pooling"},
        {"'bering'", "'other'", "unknown architecture 'other'"},
        {"'first'", "'max'", "unknown pooling 'max'"},
        {"'hter']", "'mqm']", "unknown output 'mqm'"},
        {"'int8'", "'int4'", "unknown precision 'int4'"},
        {" SRC", "", "the template '<s> MT </s> </s>'"},
        {"'w'", "'../w'", "not a plain file name"},
        {"['en-de', 'ro-en']", "'en-de'", "pairs is not a list"},
        {"['gaps', 'hter']", "'hter'", "outputs is not a list"},
        {"0.125", "12.5", "the threshold for gaps is not within 0 to 1"},
        {"'pooling'", "'units': 20, 'pooling'", "unknown setting: units"},
        {"'units'", "'pooling': 'first', 'units'", "unknown setting: pooling"},
        {"'units': 20,", "", "units is missing"},
        {"'units': 20", "'units': 516", "units is 516, but must lie from 8 to 512"},
        {"'units': 20", "'units': 4294967316", "units is far out of range"},
        {"'units': 20", "'units': 20.5", "units is missing, or not a whole number"},
        {"'filters': 48", "'filters': 40", "filters must be a multiple of 16"},
        {"'embedding': 32", "'embedding': 0", "embedding is 0"},
        {"'affix_rows': 100", "'affix_rows': -1", "affix_rows is -1"},
        {"'own_features': 0", "'own_features': 2", "own_features is 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) given = altered(cases[i][0], cases[i][1]);
        g_autoptr(GError) error = NULL;
        assert_null(qed_manifest_parse(given, &error));
        assert_contains(error->message, cases[i][2]);
    }
}

static void saving_again_leaves_only_the_new_model(G_GNUC_UNUSED void **state)
{
    write_tiny_encoder("encoder");
    write_tiny_model("replaced", "encoder", 1);
    write_tiny_model("replaced", "encoder", 2);
    write_tiny_model("fresh", "encoder", 2);
    assert_prints("diff -r replaced fresh && ls fresh | wc -l", "2\n");

    g_autoptr(qed_model) opened = qed_model_open("replaced", NULL);
    assert_true(qed_model_save(opened, "replaced", NULL));
    assert_prints("diff -r replaced fresh", "");
}

static void auto_takes_the_fastest_precision_within_budget(G_GNUC_UNUSED void **state)
{
    const qed_device_info modern = {.isa = QED_ISA_AVX512_BF16}, plain = {.isa = QED_ISA_PORTABLE};
    const qed_fidelity at_the_limit = {100, 0.005, 0.99, 0.005};
    g_autoptr(qed_model) model = qed_model_new("m");
    assert_int_equal(qed_model_precision(model, &modern, QED_GEMM_AUTO), QED_F32);
    model->fidelity[QED_BF16] = model->fidelity[QED_INT8] = at_the_limit;
    assert_int_equal(qed_model_precision(model, &modern, QED_GEMM_AUTO), QED_INT8);
    assert_int_equal(qed_model_precision(model, &modern, QED_GEMM_CLBLAST), QED_F32);
    assert_int_equal(qed_model_precision(model, &plain, QED_GEMM_AUTO), QED_F32);

    const qed_fidelity over[] = {{100, 0.006, 1, 0}, {100, 0, 0.98, 0}, {100, 0, 1, 0.006}};
    for (size_t i = 0; i < G_N_ELEMENTS(over); i++) {
        model->fidelity[QED_INT8] = over[i];
        assert_int_equal(qed_model_precision(model, &modern, QED_GEMM_AUTO), QED_BF16);
    }
}

static void language_pairs_are_read_as_people_write_them(G_GNUC_UNUSED void **state)
{
    static const char *const good[][2] = {
        {"en-de", "en-de"},      {"EN_de", "en-de"},    {"en-US:de-DE", "en-de"},
        {"zh-Hans>en", "zh-en"}, {"en/pt_BR", "en-pt"}, {"fil-eng", "fil-eng"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        g_autofree char *pair = qed_parse_pair(good[i][0], NULL);
        assert_string_equal(pair, good[i][1]);
    }
    static const char *const bad[] = {"", "en", "en-", "english-german", "en-US-de", "\xff-de"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(qed_parse_pair(bad[i], &error));
        assert_true(g_error_matches(error, QED_ERROR, QED_ERROR_USAGE));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_manifest_is_read_and_written_whole),
        cmocka_unit_test(what_is_wrong_in_a_manifest_is_named),
        scratch_test(saving_again_leaves_only_the_new_model),
        cmocka_unit_test(auto_takes_the_fastest_precision_within_budget),
        cmocka_unit_test(language_pairs_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
