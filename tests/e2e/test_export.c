// `qed export --chip`, and `qed score` with an image.
#include "host/base/limits.h"
#include "host/training/recipe.h"
#include "tests/support/chip_images.h"
#include "tests/support/scores.h"
#include "tests/support/sentences.h"
#include "tests/support/studies.h"
#include "tests/support/toy_sets.h"

#include <string.h>

#define EXPORT "qed export --chip --dev dev --host-model small --precision f32 -o out.chip "
#define ON_DEV "qed score -s dev.src -t dev.mt --pretokenized --precision f32 -m "

enum { DEV_PAIRS = 60 };

// With random weights, so that every one of them counts.
static void write_model(const char *folder, qed_ceqe_design design)
{
    g_autoptr(qed_study) study = qed_study_new();
    g_auto(GStrv) src = read_lines("train.src"), mt = read_lines("train.mt");
    g_auto(GStrv) pe = read_lines("train.pe");
    for (size_t i = 0; src[i]; i++) {
        study_pair(study, src[i], mt[i], true);
        study_pair(study, src[i], pe[i], false);
    }
    g_autoptr(qed_model) model = make_tiny_ceqe(&design, conclude(study));
    assert_true(qed_model_save(model, folder, NULL));
}

static int export_small_model(void **state)
{
    const int failed = enter_scratch(state);
    write_confusing_set("train", 100, 1);
    write_confusing_set("dev", DEV_PAIRS, 2);
    write_model("small", TINY_DESIGN);
    assert_prints(EXPORT "small >table && mv out.chip small.chip", "");
    return failed;
}

// With itself as the host's model, an image keeps its scale too.
static void assert_close_to_floats(const char *model, const char *image)
{
    g_autoptr(json_t) floats = rows_of(ON_DEV "%s", model);
    g_autoptr(json_t) bytes = rows_of(ON_DEV "%s", image);
    double sum = 0, count = 0, least = 1, most = 0;
    for (size_t row = 0; row < DEV_PAIRS; row++) {
        g_autoptr(GArray) wanted = numbers_at(floats, row), got = numbers_at(bytes, row);
        for (unsigned i = 0; i < wanted->len; i++)
            sum += fabs(g_array_index(wanted, double, i) - g_array_index(got, double, i));
        count += wanted->len;
        least = fmin(least, g_array_index(wanted, double, 1));
        most = fmax(most, g_array_index(wanted, double, 1));
    }
    assert_true(most - least > 0.05);
    assert_true(sum / count < 0.002 && largest_difference(floats, bytes) < 0.015);
}

static void an_image_gives_nearly_the_results_of_its_model(G_GNUC_UNUSED void **state)
{
    assert_close_to_floats("small", "small.chip");
}

static void so_it_does_with_parts_left_out_and_others_at_their_largest(G_GNUC_UNUSED void **state)
{
    const qed_ceqe_design designs[] = {
        {.embedding = 32,
         .pos_embedding = 32,
         .filters = 32,
         .units = TINY_UNITS,
         .own_features = 1},
        {.embedding = 16,
         .affix_rows = 7,
         .filters = 16,
         .units = TINY_UNITS,
         .baseline_features = 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        write_model("other", designs[i]);
        assert_prints(EXPORT "other --host-model other >/dev/null", "");
        assert_close_to_floats("other", "out.chip");
    }
}

static void the_same_model_gives_the_same_image(G_GNUC_UNUSED void **state)
{
    assert_prints(EXPORT "small | cmp - table && cmp out.chip small.chip && wc -l <table", "22\n");
}

static void a_target_share_of_the_calibration_set_is_offloaded(G_GNUC_UNUSED void **state)
{
    g_autofree qed_image *image = read_image("small.chip");
    const qed_chip_model model = open_image(image);
    g_auto(GStrv) src = read_lines("dev.src"), mt = read_lines("dev.mt");
    for (int quarters = 0; quarters <= 4; quarters++) {
        int offloaded = 0;
        for (int i = 0; i < DEV_PAIRS; i++) {
            qed_chip_result result;
            assert_int_equal(score_on_chip(&model, src[i], mt[i], true, &result), QED_CHIP_OK);
            offloaded +=
                result.confidence < qed_chip_threshold_for_share(&model, (float)quarters / 4);
        }
        assert_int_equal(offloaded, DEV_PAIRS * quarters / 4);
    }
}

static void a_model_that_does_not_fit_is_refused_with_advice(G_GNUC_UNUSED void **state)
{
    assert_exits(EXPORT "qed-tiny", 1, "--filters 64 (32 at most), --units 200 (64 at most)");
    assert_exits(EXPORT "qed-base", 1, "--preset chip");
    assert_exits(EXPORT "small.chip", 1, "is a chip image already");
    qed_ceqe_design design = TINY_DESIGN;
    design.affix_rows = 30000;
    write_model("other", design);
    assert_exits("rm -f out.chip; " EXPORT "other", 1, "by --vocabulary and --affix-rows");
    design.filters = 0;
    write_model("other", design);
    assert_exits(EXPORT "other", 1, "--without conv");
    assert_prints("test ! -e out.chip", "");
}

static uint32_t slots_for(double keys)
{
    const qed_key_table table = qed_key_table_new((size_t)keys);
    g_free(table.slots);
    return (uint32_t)table.size;
}

static void the_preset_fits_with_every_table_at_its_fullest(G_GNUC_UNUSED void **state)
{
    const qed_recipe recipe = qed_chip_ceqe_recipe();
    const qed_image fullest = {
        .embedding = recipe.design.embedding,
        .pos_embedding = recipe.design.pos_embedding,
        .filters = recipe.design.filters,
        .units = recipe.design.units,
        .word_rows = recipe.vocabulary,
        .affix_rows = recipe.design.affix_rows,
        .classes = QED_MOST_CLASSES,
        .word_slots = slots_for(recipe.vocabulary + QED_MOST_CLASSES),
        .dictionary_slots = slots_for(0),
        .ngram_slots = slots_for(recipe.table_size * QED_MIB / QED_KEY_BYTES),
        .page_count = QED_MOST_PAGES,
    };
    assert_true(qed_image_has_valid_sizes(&fullest));
    assert_in_range(qed_image_lay_out(&fullest, &(qed_image_parts){0}), 1,
                    QED_CHIP_MAX_IMAGE_BYTES);
}

static void a_wrong_call_or_an_unfit_set_is_refused(G_GNUC_UNUSED void **state)
{
    assert_exits("qed export small --dev dev -o out.chip", 2, "expected --chip");
    assert_exits("for e in src mt tags; do head dev.$e >few.$e; done; " EXPORT "small --dev few", 1,
                 "few.hter is missing");
    assert_exits("head dev.hter >few.hter; " EXPORT "small --dev few", 1, "has 10 pairs");
    assert_exits("qed train --preset chip --train train --dev dev -o x", 2, "needs --arch ceqe");
    assert_exits("qed train --init small.chip --train train --dev dev -o x", 2, "chip's image");
}

static void assert_same_tags(const json_t *tags, const qed_chip_verdict *verdicts, size_t count)
{
    assert_int_equal(json_array_size(tags), count);
    for (size_t i = 0; i < count; i++) {
        const json_t *tag = json_array_get(tags, i);
        assert_near(json_number_value(json_object_get(tag, "p_bad")), verdicts[i].p_bad, 1e-6);
        assert_string_equal(json_string_value(json_object_get(tag, "tag")),
                            verdicts[i].bad ? "BAD" : "OK");
    }
}

static void qed_score_gives_what_the_firmwares_code_gives(G_GNUC_UNUSED void **state)
{
    g_autofree qed_image *image = read_image(MICRO_IMAGE);
    const qed_chip_model model = open_image(image);
    g_autofree char *src = repeat_word("It's", QED_CHIP_MAX_WORDS / 2);
    g_autofree char *mt = repeat_word("Größe,", QED_CHIP_MAX_WORDS / 2);
    qed_chip_result result;
    assert_int_equal(score_on_chip(&model, src, mt, false, &result), QED_CHIP_OK);
    write_text("one.src", src);
    write_text("one.mt", mt);
    g_autoptr(json_t) rows = rows_of("qed score -m qed-micro -s one.src -t one.mt");
    const json_t *row = json_array_get(rows, 0);
    assert_near(hter_at(rows, 0), result.hter, 1e-6);
    assert_same_tags(json_object_get(row, "mt_words"), result.mt, result.mt_count);
    assert_same_tags(json_object_get(row, "gaps"), result.gaps, result.mt_count + 1);
    assert_same_tags(json_object_get(row, "src_words"), result.src, result.src_count);
    assert_int_equal(json_array_size(json_object_get(row, "flags")), 0);
}

static void on_the_host_a_long_pair_is_scored_in_windows(G_GNUC_UNUSED void **state)
{
    assert_prints("printf '%s\\t%s\\n' a \"$(seq -s ' ' 97)\" \"$(seq -s ' ' 900)\" b"
                  " \"$(printf %05000d 1)\" Мост | qed score -m qed-micro - --format tsv |"
                  " grep -o 'long\\|untrained_pair'",
                  "long\nlong\nuntrained_pair\n");
}

static void an_image_serves_in_a_folder_an_ensemble_or_a_team(G_GNUC_UNUSED void **state)
{
    assert_prints("mkdir folder && cp small.chip folder/model.chip;" ON_DEV
                  "small.chip >alone;" ON_DEV "folder --device 0 --device 0 | cmp - alone;" ON_DEV
                  "folder -m qed-micro | grep -c tiny+qed-micro",
                  "60\n");
}

static void a_damaged_image_is_refused_by_name(G_GNUC_UNUSED void **state)
{
    assert_exits("head -c 9000 small.chip >cut.chip; " ON_DEV "cut.chip", 1,
                 "cut.chip: the image is damaged");
    assert_exits("cat small.chip table >more.chip; " ON_DEV "more.chip", 1, "damaged");
    assert_exits(ON_DEV "table", 1, "nor a chip's image");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_gives_nearly_the_results_of_its_model),
        cmocka_unit_test(so_it_does_with_parts_left_out_and_others_at_their_largest),
        cmocka_unit_test(the_same_model_gives_the_same_image),
        cmocka_unit_test(a_target_share_of_the_calibration_set_is_offloaded),
        cmocka_unit_test(a_model_that_does_not_fit_is_refused_with_advice),
        cmocka_unit_test(the_preset_fits_with_every_table_at_its_fullest),
        cmocka_unit_test(a_wrong_call_or_an_unfit_set_is_refused),
        cmocka_unit_test(qed_score_gives_what_the_firmwares_code_gives),
        cmocka_unit_test(on_the_host_a_long_pair_is_scored_in_windows),
        cmocka_unit_test(an_image_serves_in_a_folder_an_ensemble_or_a_team),
        cmocka_unit_test(a_damaged_image_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, export_small_model, leave_scratch);
}
