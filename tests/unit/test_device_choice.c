#include "device/catalogue.h"
#include "tests/support/support.h"

static const qed_device_info machine[] = {
    {"Big Processor", .index = 0, .kind = QED_CPU, .compute_units = 128, .megahertz = 4000},
    {"Built-in Graphics", .index = 1, .kind = QED_GPU, .compute_units = 96, .megahertz = 2000,
     .shares_host_memory = true},
    {"Card 100", .index = 2, .kind = QED_GPU, .compute_units = 20, .megahertz = 1500},
    {"Card 200", .index = 3, .kind = QED_GPU, .compute_units = 40, .megahertz = 1000},
    {"Card 300", .index = 4, .kind = QED_GPU, .compute_units = 80, .megahertz = 2000,
     .unusable = "its driver has no compiler"},
};

// The index chosen among the machine's first `count` devices, or -1.
static int choose(unsigned count, const char *selector, GError **error)
{
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(qed_device_info));
    g_array_append_vals(devices, machine, count);
    const qed_device_info *chosen = qed_choose_device(devices, selector, error);
    return chosen ? (int)chosen->index : -1;
}

static void the_default_is_the_fastest_usable_device(G_GNUC_UNUSED void **state)
{
    const int best[] = {0, 1, 2, 3, 3};
    for (unsigned count = 1; count <= G_N_ELEMENTS(best); count++)
        assert_int_equal(choose(count, NULL, NULL), best[count - 1]);
}

static void a_selector_is_an_index_a_kind_or_part_of_a_name(G_GNUC_UNUSED void **state)
{
    assert_int_equal(choose(5, "1", NULL), 1);
    assert_int_equal(choose(5, "CPU", NULL), 0);
    assert_int_equal(choose(5, "gpu", NULL), 3);
    assert_int_equal(choose(5, "card", NULL), 3);
    assert_int_equal(choose(5, "d 100", NULL), 2);
    assert_int_equal(choose(3, "100", NULL), 2);
}

static void assert_refused(const char *selector, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_int_equal(choose(5, selector, &error), -1);
    assert_contains(error->message, message);
}

static void a_missing_or_unusable_device_is_refused(G_GNUC_UNUSED void **state)
{
    assert_refused("5", "no OpenCL device matches '5'");
    assert_refused("accelerator", "'qed devices' lists them");
    assert_refused("4", "cannot use device 4 (Card 300): its driver has no compiler");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_fastest_usable_device),
        cmocka_unit_test(a_selector_is_an_index_a_kind_or_part_of_a_name),
        cmocka_unit_test(a_missing_or_unusable_device_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
