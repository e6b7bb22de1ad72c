// Compiled programs between runs, and failures on the queue.
#include "device/cache.h"
#include "device/internal.h"
#include "tests/support/expect.h"
#include "tests/support/open_device.h"

#define ENTRIES "cache/programs/*"

static const char plain[] = "kernel void put(global float *out) { *out = VALUE; }";
static const char negated[] = "kernel void put(global float *out) { *out = -VALUE; }";

// What the kernel writes, on a device opened afresh. `driver` pretends that it is another.
static int run_on(const char *driver, const char *cache, const char *source, const char *defines)
{
    g_autoptr(qed_device) device = open_device(cache);
    if (driver) {
        g_free(device->identity);
        device->identity = g_strdup(driver);
    }
    float value = 0;
    g_autoptr(qed_buffer) out = qed_buffer_new(device, sizeof value);
    qed_launch(device, (qed_kernel){source, "put", defines}, 1, 1, ARGUMENTS(BUFFER(out)));
    read_floats(device, out, &value, 1);
    return (int)value;
}

static int run(const char *source, const char *defines)
{
    return run_on(NULL, "cache", source, defines);
}

static void the_key_covers_source_options_and_driver(G_GNUC_UNUSED void **state)
{
    assert_int_equal(run(plain, "-DVALUE=1"), 1);
    assert_int_equal(run(plain, "-DVALUE=2"), 2);
    assert_int_equal(run(negated, "-DVALUE=1"), -1);
    assert_int_equal(run_on("another driver", "cache", plain, "-DVALUE=1"), 1);
    assert_int_equal(run(plain, "-DVALUE=1"), 1);
    assert_prints("ls " ENTRIES " | wc -l", "4\n");
}

static void a_kept_program_is_not_compiled_again(G_GNUC_UNUSED void **state)
{
    run(plain, "-DVALUE=1");
    run_on(NULL, "other", plain, "-DVALUE=2");
    assert_prints("cp other/programs/* " ENTRIES, "");
    assert_int_equal(run(plain, "-DVALUE=1"), 2);
}

static void a_damaged_entry_is_rebuilt(G_GNUC_UNUSED void **state)
{
    static const char *const harms[] = {
        "truncate -s 0 " ENTRIES, "truncate -s -1 " ENTRIES,
        "printf damage | dd of=$(ls " ENTRIES ") bs=1 seek=200 conv=notrunc",
        "cp other/programs/* " ENTRIES, // whole, but the driver refuses it
    };
    const char junk[256] = "no program";
    qed_cache_store("other", "programs", "key", junk, sizeof junk);
    run(plain, "-DVALUE=1");
    for (size_t i = 0; i < G_N_ELEMENTS(harms); i++) {
        assert_prints(harms[i], "");
        assert_prints("cp " ENTRIES " damaged", "");
        assert_int_equal(run(plain, "-DVALUE=1"), 1);
        assert_prints("! cmp -s damaged " ENTRIES, "");
    }
}

static void a_cache_that_cannot_be_written_does_no_harm(G_GNUC_UNUSED void **state)
{
    write_text("cache", "a file");
    assert_int_equal(run(plain, "-DVALUE=1"), 1);
}

static void the_first_failure_is_the_one_reported(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_device) device = open_device(NULL);
    g_autoptr(qed_buffer) huge = qed_buffer_new(device, 4 * device->info->memory);
    qed_launch(device, (qed_kernel){plain, "put", ""}, 1, 1, ARGUMENTS(BUFFER(huge)));
    g_autoptr(GError) error = NULL;
    qed_fence *fence = qed_fence_new(device);
    assert_false(qed_fence_wait(device, &fence, &error));
    assert_true(g_error_matches(error, QED_DEVICE_ERROR, QED_DEVICE_MEMORY));
    assert_contains(error->message, "cannot allocate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_key_covers_source_options_and_driver),
        scratch_test(a_kept_program_is_not_compiled_again),
        scratch_test(a_damaged_entry_is_rebuilt),
        scratch_test(a_cache_that_cannot_be_written_does_no_harm),
        cmocka_unit_test(the_first_failure_is_the_one_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
