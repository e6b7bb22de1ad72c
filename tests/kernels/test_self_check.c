// A path that computes wrongly or does not compile is never used.
#include "device/internal.h"
#include "device/ops/self_check.h"
#include "device/sources.h"
#include "tests/support/open_device.h"
#include "tests/support/support.h"

static const qed_model_shape shape = {128, 64, 128};

static qed_backend *best_path(qed_device *device, qed_precision precision)
{
    return qed_backend_new(device, precision, false, device->info->isa);
}

static void assert_refused(qed_backend *path, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_false(qed_self_check(path, shape, &error));
    assert_contains(error->message, message);
    assert_false(g_file_test("cache/checks", G_FILE_TEST_EXISTS));
}

static void kernels_that_round_too_coarsely_are_refused(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_device) device = open_device("cache");
    g_autoptr(qed_backend) path = best_path(device, QED_BF16);
    path->precision = QED_F32;
    assert_refused(path, "f32 matrix product is wrong by");
}

static void kernels_that_do_not_compile_are_refused(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_device) device = open_device("cache");
    g_autoptr(qed_backend) path = best_path(device, QED_F32);
    g_free(path->defines);
    path->defines = g_strdup("-DF32 -DPER_LANE=1 -DSTRIP=no_such_name");
    assert_refused(path, "no_such_name");
}

static void note(void *notices, const char *message)
{
    g_string_append_printf(notices, "%s\n", message);
}

static qed_device *open_noting(GString *notices)
{
    qed_device *device = open_device("cache");
    device->options.notice = note;
    device->options.context = notices;
    return device;
}

// Stands in for a faulty driver: the best f32 path packs its weights with `source`, built for bf16.
static void spoil_best_path(qed_device *device, const char *source)
{
    g_autoptr(qed_backend) best = best_path(device, QED_F32);
    g_autoptr(qed_backend) other = best_path(device, QED_BF16);
    cl_program spoilt = qed_program(device, source, other->defines);
    assert_int_equal(clRetainProgram(spoilt), CL_SUCCESS);
    g_hash_table_insert(device->programs,
                        g_strdup_printf("%p %s", (const void *)qed_source_pack, best->defines),
                        spoilt);
}

static void assert_gives_way(const char *source, const char *cause)
{
    g_autoptr(GString) notices = g_string_new(NULL);
    g_autoptr(qed_device) device = open_noting(notices);
    spoil_best_path(device, source);
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_backend) chosen =
        qed_backend_choose(device, QED_F32, QED_GEMM_OWN, shape, &error);
    if (device->info->isa == QED_ISA_PORTABLE) { // there is nothing slower
        assert_null(chosen);
        assert_contains(error->message, cause);
        return;
    }
    assert_no_error(error);
    assert_true(chosen->isa < device->info->isa);
    assert_contains(notices->str, cause);
    assert_contains(notices->str, "taking a slower path");
    assert_true(qed_device_wait(device, NULL));
}

static void a_faulty_path_gives_way_to_a_slower_one(G_GNUC_UNUSED void **state)
{
    assert_gives_way(qed_source_pack, "is wrong by");
    assert_gives_way("kernel void misnamed(void) {}", "cannot find a kernel");
}

static void a_precision_that_is_no_faster_gives_way_to_f32(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_device) device = open_device("cache");
    ((qed_device_info *)device->info)->isa = QED_ISA_PORTABLE;
    g_autoptr(qed_backend) chosen = qed_backend_prefer(device, QED_INT8, QED_GEMM_OWN, shape, NULL);
    assert_int_equal(chosen->precision, QED_F32);
}

static bool needs_checking(qed_model_shape of)
{
    g_autoptr(GString) notices = g_string_new(NULL);
    g_autoptr(qed_device) device = open_noting(notices);
    g_autoptr(qed_backend) path = best_path(device, QED_F32);
    assert_true(qed_self_check(path, of, NULL));
    return notices->len > 0;
}

static void a_pass_is_remembered_for_its_shape(G_GNUC_UNUSED void **state)
{
    assert_true(needs_checking(shape));
    assert_false(needs_checking(shape));
    assert_true(needs_checking((qed_model_shape){64, 32, 128}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(kernels_that_round_too_coarsely_are_refused),
        scratch_test(kernels_that_do_not_compile_are_refused),
        scratch_test(a_faulty_path_gives_way_to_a_slower_one),
        scratch_test(a_precision_that_is_no_faster_gives_way_to_f32),
        scratch_test(a_pass_is_remembered_for_its_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
