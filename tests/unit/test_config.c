#include "host/base/json.h"
#include "host/models/config.h"
#include "tests/support/support.h"

static json_t *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return json_loads(json, 0, NULL);
}

// Loads XLM-R base's settings with `changes` laid over them.
static bool load(const char *changes, qed_config *config, GError **error)
{
    g_autoptr(json_t) all =
        parse("{'model_type': 'xlm-roberta', 'num_hidden_layers': 12, 'hidden_size': 768,"
              " 'num_attention_heads': 12, 'intermediate_size': 3072, 'vocab_size': 250002,"
              " 'max_position_embeddings': 514, 'architectures': ['XLMRobertaForMaskedLM']}");
    g_autoptr(json_t) changed = parse(changes);
    assert_int_equal(json_object_update(all, changed), 0);
    assert_int_equal(json_dump_file(all, "config.json", 0), 0);
    return qed_config_load("config.json", config, error);
}

static void xlm_roberta_counts_positions_from_two(G_GNUC_UNUSED void **state)
{
    qed_config config;
    assert_true(load("{'layer_norm_eps': 1e-5, 'type_vocab_size': 1}", &config, NULL));
    const qed_config expected = {12, 768, 12, 3072, 250002, 514, 1, 2, 1e-5F};
    assert_memory_equal(&config, &expected, sizeof config);
    assert_int_equal(qed_config_max_length(&config), 512);
    assert_true(load("{'max_position_embeddings': 130}", &config, NULL));
    assert_int_equal(qed_config_max_length(&config), 128);
}

static void bert_counts_from_zero_and_has_defaults(G_GNUC_UNUSED void **state)
{
    qed_config config;
    assert_true(load("{'model_type': 'bert', 'pad_token_id': 0}", &config, NULL));
    assert_int_equal(config.first_position, 0);
    assert_int_equal(config.token_types, 2);
    assert_near(config.epsilon, 1e-12F, 0);
    assert_int_equal(qed_config_max_length(&config), 512);
}

static void what_cannot_be_run_is_named(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"{'model_type': 'xlm-roberta-xl'}", "model_type is 'xlm-roberta-xl'"},
        {"{'hidden_act': 'gelu_new'}", "not 'gelu_new'"},
        {"{'position_embedding_type': 'relative_key'}", "with 'relative_key'"},
        {"{'hidden_size': 312}", "multiples of 64"},
        {"{'num_attention_heads': 32}", "a head's width"},
        {"{'num_attention_heads': 0}", "out of range"},
        {"{'num_hidden_layers': -1}", "out of range"},
        {"{'max_position_embeddings': 4}", "out of range"},
        {"{'layer_norm_eps': 0}", "out of range"},
        {"{'hidden_size': 'wide'}", "config.json: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        qed_config config;
        g_autoptr(GError) error = NULL;
        assert_false(load(cases[i][0], &config, &error));
        assert_contains(error->message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(xlm_roberta_counts_positions_from_two),
        scratch_test(bert_counts_from_zero_and_has_defaults),
        scratch_test(what_cannot_be_run_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
