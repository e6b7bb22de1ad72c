// `qed score` with models, caches and devices that are unusual, missing or damaged.
#include "tests/support/scores.h"

#define SCORE "qed score in.tsv "
#define DAMAGE "printf damage | dd bs=1 conv=notrunc seek=9000 status=none of="

static qed_member *first_member(const qed_model *model)
{
    return model->members->pdata[0];
}

static void save(qed_model *model, const char *folder)
{
    assert_true(qed_model_save(model, folder, NULL));
}

static void a_missing_or_damaged_model_is_named(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"rm -r x", "'x' is neither a folder"},
        {"truncate -s 100 x/manifest.json", "damaged JSON"},
        {"sed -i 's/_version\": 1/_version\": 2/' x/manifest.json", "format_version is 2"},
        {"sed -i 's/\"pooling\"/\"novelty\": 1, &/' x/manifest.json", "unknown setting: novelty"},
        {"sed -i 's/\"layer_mix\": ./& 0,/' x/manifest.json", "layer_mix has 5 weights"},
        {"echo {} >x/manifest.json", "not a qed model's manifest"},
        {"sed -zi 's/\"sha256\": {[^}]*}/\"sha256\": 1/' x/manifest.json", "sha256 is not an"},
        {"sed -zi 's/\"fidelity\".*/\"fidelity\": []}/' x/manifest.json", "fidelity is not an"},
        {"rm x/weights*", "cannot read x/weights-"},
        {DAMAGE "$(ls x/weights*)", ".safetensors is damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command =
            g_strconcat("rm -rf x; cp -r m x; ", cases[i][0], "; " SCORE "-m x -o out.tsv", NULL);
        assert_exits(command, 1, cases[i][1]);
        assert_prints("! ls -A | grep out", "");
    }
}

static void a_missing_or_damaged_encoder_is_named(G_GNUC_UNUSED void **state)
{
    assert_exits(DAMAGE "encoder/model.safetensors;" SCORE "-m m", 1,
                 "encoder/model.safetensors is damaged");
    assert_exits("rm encoder/model.safetensors;" SCORE "-m m", 1, "lacks model.safetensors");
    assert_exits("rm -r encoder;" SCORE "-m m", 1, "/encoder is missing");
}

static void a_moved_model_works(G_GNUC_UNUSED void **state)
{
    assert_prints(SCORE "-m m >before; mkdir far; mv m far/away; cd far;"
                        "qed score ../in.tsv -m away | cmp - ../before",
                  "");
}

static void damaged_caches_are_made_again(G_GNUC_UNUSED void **state)
{
    assert_exits("QED_HOME=home " SCORE "-m m >first", 0, "compiling");
    assert_prints("QED_HOME=home " SCORE "-m m 2>&1 | cmp - first; ls home",
                  "checks\nprograms\nweights\n");
    assert_prints("for entry in home/*/*; do " DAMAGE "$entry; done;"
                  "QED_HOME=home " SCORE "-m m | cmp - first",
                  "");
}

// No user can make a folder inside a file, whereas root ignores a folder's permissions.
static void a_home_that_cannot_be_written_does_no_harm(G_GNUC_UNUSED void **state)
{
    assert_prints(SCORE "-m m >usual; QED_HOME=in.tsv/home " SCORE "-m m | cmp - usual", "");
}

static void an_adapter_is_not_mistaken_for_cached_weights(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_model) model = make_tiny_model("encoder", 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    qed_tensors *own = first_member(model)->tensors;
    put_random(own, random, "layer.1.down.lora_a", (qed_shape){1, TINY_INNER}, 0, 0.3F);
    put_random(own, random, "layer.1.down.lora_b", (qed_shape){1, TINY_WIDTH}, 0, 0.3F);
    save(model, "adapted");
    g_autoptr(json_t) plain = rows_of(SCORE "-m m");
    g_autoptr(json_t) adapted = rows_of(SCORE "-m adapted");
    assert_true(largest_difference(plain, adapted) > 1e-3);
}

static void write_with_hter_bias(const char *folder, float bias)
{
    g_autoptr(qed_model) model = make_tiny_model("encoder", 1);
    qed_tensors_put(first_member(model)->tensors, "head.hter.bias", (qed_shape){1, 1}, &bias,
                    QED_STORE_F32);
    save(model, folder);
}

static void hter_is_a_number_from_0_to_1(G_GNUC_UNUSED void **state)
{
    write_with_hter_bias("high", 9);
    write_with_hter_bias("low", -9);
    write_with_hter_bias("unsound", NAN);
    g_autoptr(json_t) high = rows_of(SCORE "-m high");
    g_autoptr(json_t) low = rows_of(SCORE "-m low");
    assert_near(hter_at(high, 0), 1, 0);
    assert_near(hter_at(low, 0), 0, 0);
    assert_exits(SCORE "-m unsound", 1, "not a number");
}

static void an_ensemble_gives_the_mean(G_GNUC_UNUSED void **state)
{
    write_tiny_model("n", "encoder", 2);
    g_autoptr(json_t) rows = rows_of("for m in m n 'm -m n'; do " SCORE "-m $m | tail -1; done");
    g_autoptr(GArray) a = numbers_at(rows, 0);
    g_autoptr(GArray) b = numbers_at(rows, 1);
    g_autoptr(GArray) both = numbers_at(rows, 2);
    assert_true(hter_at(rows, 0) != hter_at(rows, 1));
    for (unsigned i = 0; i < both->len; i++)
        assert_near(g_array_index(both, double, i),
                    (g_array_index(a, double, i) + g_array_index(b, double, i)) / 2, 2e-6);
    assert_string_equal(json_string_value(json_object_get(json_array_get(rows, 2), "model")),
                        "tiny+tiny");
}

static void every_output_needs_a_member(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_model) model = make_tiny_model("encoder", 2);
    first_member(model)->supplies[QED_HTER] = false;
    save(model, "tagger");
    assert_exits(SCORE "-m tagger", 1, "no member for the output 'hter'");
    g_autoptr(json_t) rows = rows_of(SCORE "-m m | head -1;" SCORE "-m tagger -m m | head -1");
    assert_near(hter_at(rows, 1), hter_at(rows, 0), 0);
}

static void without_a_driver_the_package_is_named(G_GNUC_UNUSED void **state)
{
    assert_exits("mkdir none; OCL_ICD_VENDORS=none " SCORE "-m m", 1, "pocl-opencl-icd");
    assert_exits("OCL_ICD_VENDORS=none qed devices", 1, "pocl-opencl-icd");
    assert_exits("POCL_CACHE_DIR=in.tsv/cache OCL_ICD_VENDORS=pocl.icd qed devices", 1,
                 "set POCL_CACHE_DIR");
    assert_prints("qed devices | grep -c '(default)'", "1\n");
}

static void a_misspelt_instruction_set_is_refused(G_GNUC_UNUSED void **state)
{
    assert_exits("QED_ISA=avx-2 " SCORE "-m m", 1, "QED_ISA is 'avx-2', not one of portable, avx2");
    assert_prints("QED_ISA=Portable qed devices | grep -o 'own (.*):' | uniq", "own (portable):\n");
}

// The encoder lacks nearly all of these weights, so the refusal must come before any is read.
static void a_model_larger_than_the_device_is_refused_early(G_GNUC_UNUSED void **state)
{
    assert_prints("sed -i 's/layers\": [0-9]*/layers\": 256/;"
                  "s/intermediate_size\": [0-9]*/intermediate_size\": 32768/' encoder/config.json",
                  "");
    g_autoptr(qed_model) model = make_tiny_model("encoder", 1);
    g_array_set_size(first_member(model)->layer_mix, 257);
    save(model, "huge");
    g_auto(outcome) run = run_shell("POCL_MEMORY_LIMIT=1 " SCORE "-m huge --device cpu");
    assert_int_equal(run.status, 1);
    assert_true(g_regex_match_simple("needs \\d{4} MiB, .* has 1024 MiB; a smaller --precision",
                                     run.err, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        model_test(a_missing_or_damaged_model_is_named),
        model_test(a_missing_or_damaged_encoder_is_named),
        model_test(a_moved_model_works),
        model_test(damaged_caches_are_made_again),
        model_test(a_home_that_cannot_be_written_does_no_harm),
        model_test(an_adapter_is_not_mistaken_for_cached_weights),
        model_test(hter_is_a_number_from_0_to_1),
        model_test(an_ensemble_gives_the_mean),
        model_test(every_output_needs_a_member),
        model_test(without_a_driver_the_package_is_named),
        model_test(a_misspelt_instruction_set_is_refused),
        model_test(a_model_larger_than_the_device_is_refused_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
