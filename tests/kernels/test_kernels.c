// Holds every kernel to plain C: one table of operations and shapes, run on every path.
#include "device/ops/dense.h"
#include "device/ops/gru.h"
#include "host/base/home.h"
#include "tests/kernels/head_trials.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/open_device.h"
#include "tests/support/support.h"

#include <string.h>

// A new width or head width is a new program on each path, and compiling is what takes the time.
// New lengths and output counts cost nothing.
typedef enum {
    EVERY_PATH,
    FLOAT_PATHS, // all but int8
    F32_PATHS,   // f32 on each instruction set
    BEST_PATHS,  // each precision, on the best instruction set
    ONE_PATH,    // for kernels that no precision or instruction set changes
} reach;

typedef struct {
    const char *name;
    qed_trial *run;
    qed_trial_shape shape; // rows, width, outputs, head width
    reach reach;
    bool emulated; // also runs under Oclgrind, which suits only small shapes
} row;

static const row table[] = {
    {"linear", qed_trial_linear, {1, 128, 64, 0}, EVERY_PATH, false},
    {"linear", qed_trial_linear, {7, 128, 192, 0}, EVERY_PATH, false},
    {"linear", qed_trial_linear, {512, 128, 128, 0}, EVERY_PATH, false},
    {"linear", qed_trial_linear, {7, 64, 64, 0}, BEST_PATHS, true},
    {"linear", qed_trial_linear, {385, 768, 128, 0}, BEST_PATHS, false},

    // These outputs give int8 groups of one, two and four panels.
    {"gelu", qed_trial_gelu, {1, 128, 192, 0}, EVERY_PATH, false},
    {"gelu", qed_trial_gelu, {512, 128, 384, 0}, EVERY_PATH, false},
    {"gelu", qed_trial_gelu, {13, 128, 3072, 0}, EVERY_PATH, false},
    {"gelu", qed_trial_gelu, {7, 64, 128, 0}, BEST_PATHS, true},

    {"layer norm", qed_trial_layer_norm, {1, 128, 64, 0}, EVERY_PATH, false},
    {"layer norm", qed_trial_layer_norm, {512, 128, 64, 0}, EVERY_PATH, false},
    {"layer norm", qed_trial_layer_norm, {3, 64, 64, 0}, BEST_PATHS, true},
    {"layer norm", qed_trial_layer_norm, {37, 384, 64, 0}, BEST_PATHS, false},
    {"layer norm", qed_trial_layer_norm, {37, 768, 64, 0}, BEST_PATHS, false},
    {"padded norm", trial_padded_norm, {3, 64, 24, 0}, BEST_PATHS, true},
    {"padded norm", trial_padded_norm, {37, 128, 48, 0}, BEST_PATHS, false},

    {"attention", qed_trial_attention, {1, 128, 64, 64}, EVERY_PATH, false},
    {"attention", qed_trial_attention, {97, 128, 64, 64}, EVERY_PATH, false},
    {"attention", qed_trial_attention, {512, 128, 64, 64}, EVERY_PATH, false},
    {"attention", qed_trial_attention, {97, 64, 64, 32}, BEST_PATHS, true},
    {"attention", qed_trial_attention, {131, 384, 64, 32}, BEST_PATHS, false},
    {"attention", qed_trial_attention, {67, 320, 64, 80}, BEST_PATHS, false},
    {"attention", qed_trial_attention, {17, 768, 64, 64}, BEST_PATHS, false},

    {"layer", qed_trial_layer, {1, 128, 256, 64}, BEST_PATHS, false},
    {"layer", qed_trial_layer, {101, 128, 256, 64}, BEST_PATHS, false},

    {"relu", trial_relu, {13, 128, 192, 0}, EVERY_PATH, false},
    {"relu", trial_relu, {7, 64, 64, 0}, BEST_PATHS, true},
    {"relu backward", trial_relu_backward, {7, 192, 128, 0}, ONE_PATH, true},

    {"gather", trial_gather, {5, 64, 32, 0}, ONE_PATH, true},
    {"gather", trial_gather, {512, 16, 16, 0}, ONE_PATH, false},
    {"gather backward", trial_gather_backward, {5, 64, 32, 0}, ONE_PATH, true},
    {"gather backward", trial_gather_backward, {512, 16, 16, 0}, ONE_PATH, false},

    {"convolve", trial_convolve, {1, 64, 16, 0}, ONE_PATH, false},
    {"convolve", trial_convolve, {9, 192, 32, 0}, ONE_PATH, true},
    {"convolve backward", trial_convolve_backward, {1, 64, 16, 0}, ONE_PATH, false},
    {"convolve backward", trial_convolve_backward, {9, 192, 32, 0}, ONE_PATH, true},

    {"gru", qed_trial_gru, {1, 0, 8, 0}, EVERY_PATH, false},
    {"gru", qed_trial_gru, {37, 0, 100, 0}, EVERY_PATH, false},
    {"gru", qed_trial_gru, {3, 0, 20, 0}, BEST_PATHS, true},
    {"gru", qed_trial_gru, {5, 0, QED_GRU_MAX_UNITS, 0}, BEST_PATHS, false},
    {"gru both ways", trial_gru_both_ways, {37, 0, 100, 0}, FLOAT_PATHS, false},
    {"gru both ways", trial_gru_both_ways, {3, 0, 20, 0}, FLOAT_PATHS, true},
    {"gru both ways", trial_gru_both_ways, {2, 0, QED_GRU_MAX_UNITS, 0}, ONE_PATH, false},

    {"pool", trial_pool, {1, 64, 0, 0}, ONE_PATH, true},
    {"pool", trial_pool, {37, 384, 0, 0}, ONE_PATH, true},
    {"pool", trial_pool, {512, 768, 0, 0}, ONE_PATH, false},
    {"dense", trial_dense, {1, 64, 1, 0}, ONE_PATH, true},
    {"dense", trial_dense, {512, 768, 3, 0}, ONE_PATH, false},
    {"dense tanh", trial_dense_tanh, {3, 64, 5, 0}, ONE_PATH, true},
    {"dense tanh", trial_dense_tanh, {33, 384, 384, 0}, ONE_PATH, false},
    {"pool backward", trial_pool_backward, {37, 128, 0, 0}, ONE_PATH, true},
    {"dense backward", trial_dense_backward, {5, 128, 3, 0}, ONE_PATH, true},
    {"dense backward", trial_dense_backward, {33, 384, 384, 0}, ONE_PATH, false},

    {"attention both ways", trial_attention_both_ways, {1, 128, 0, 64}, F32_PATHS, false},
    {"attention both ways", trial_attention_both_ways, {97, 128, 0, 64}, F32_PATHS, false},
    {"attention both ways", trial_attention_both_ways, {512, 128, 0, 64}, ONE_PATH, false},
    {"attention both ways", trial_attention_both_ways, {97, 64, 0, 32}, ONE_PATH, true},
    {"attention dropout", trial_attention_dropout, {131, 128, 0, 64}, F32_PATHS, false},
    {"attention dropout", trial_attention_dropout, {17, 64, 0, 32}, ONE_PATH, true},
    {"attention dropout", trial_attention_dropout, {67, 384, 0, 32}, ONE_PATH, false},

    {"norm backward", trial_norm_backward, {37, 128, 0, 0}, F32_PATHS, false},
    {"norm backward", trial_norm_backward, {3, 64, 0, 0}, ONE_PATH, true},
    {"norm backward", trial_norm_backward, {3, 768, 0, 0}, ONE_PATH, false},
    {"norm backward", trial_norm_backward, {3, 64, 24, 0}, ONE_PATH, true},
    {"norm backward", trial_norm_backward, {37, 128, 48, 0}, ONE_PATH, false},
    {"dropout", trial_dropout, {5, 128, 0, 0}, ONE_PATH, true},
    {"dropout", trial_dropout, {512, 768, 0, 0}, ONE_PATH, false},
    {"gelu slope", trial_gelu_slope, {7, 192, 0, 0}, ONE_PATH, true},
    {"multiply", trial_multiply, {7, 192, 0, 0}, ONE_PATH, true},
    {"scale columns", trial_scale_columns, {7, 192, 0, 0}, ONE_PATH, true},
    {"column sums", trial_column_sums, {37, 192, 0, 0}, ONE_PATH, true},
    {"first column sums", trial_first_column_sums, {37, 192, 128, 0}, ONE_PATH, true},

    // The last number is the rank.
    {"factor reduce", trial_factor_reduce, {9, 64, 0, 32}, ONE_PATH, true},
    {"factor reduce", trial_factor_reduce, {131, 768, 0, 16}, ONE_PATH, false},
    {"factor gradient", trial_factor_gradient, {33, 128, 0, 32}, ONE_PATH, true},
    {"factor gradient", trial_factor_gradient, {512, 768, 0, 16}, ONE_PATH, false},
    {"fused low rank", trial_fused_low_rank, {13, 128, 192, 32}, EVERY_PATH, false},
    {"fused low rank", trial_fused_low_rank, {7, 64, 64, 16}, BEST_PATHS, true},
    {"transposed weights", trial_transposed_weights, {13, 128, 192, 0}, EVERY_PATH, false},
    {"transposed weights", trial_transposed_weights, {1, 64, 128, 0}, BEST_PATHS, true},
    {"weight gradient", trial_weight_gradient, {131, 128, 192, 0}, FLOAT_PATHS, false},
    {"weight gradient", trial_weight_gradient, {7, 64, 64, 0}, FLOAT_PATHS, true},

    {"adam", trial_adam, {3, 80, 0, 0}, ONE_PATH, true},
    {"adam", trial_adam, {67, 192, 0, 0}, ONE_PATH, false},
    {"sparse adam", trial_sparse_adam, {3, 80, 0, 0}, ONE_PATH, true},
    {"sparse adam", trial_sparse_adam, {67, 192, 0, 0}, ONE_PATH, false},
    {"gradient norm", trial_gradient_norm, {67, 80, 0, 0}, ONE_PATH, true},
    {"gradient norm", trial_gradient_norm, {3073, 768, 0, 0}, ONE_PATH, false},
};

static qed_device *device;
static bool under_oclgrind;

static bool applies(const row *to, const qed_backend *path)
{
    const bool is_best = !path->clblast && path->isa == qed_device_describe(device)->isa;
    if (under_oclgrind && !to->emulated)
        return false;
    const bool reaches[] = {
        [EVERY_PATH] = true,
        [FLOAT_PATHS] = path->precision != QED_INT8,
        [F32_PATHS] = !path->clblast && path->precision == QED_F32,
        [BEST_PATHS] = is_best,
        [ONE_PATH] = is_best && path->precision == QED_F32,
    };
    return reaches[to->reach];
}

static int count_faults(qed_precision precision, bool clblast, qed_isa isa)
{
    g_autoptr(qed_backend) path = qed_backend_new(device, precision, clblast, isa);
    int faults = 0;
    for (const row *each = table; each < table + G_N_ELEMENTS(table); each++) {
        const qed_trial_shape shape = each->shape;
        const double off = applies(each, path) ? each->run(path, shape) : 0;
        g_autoptr(GError) error = NULL;
        qed_device_wait(device, &error);
        assert_no_error(error);
        if (off <= qed_trial_tolerance(precision))
            continue;
        print_error("%s %s: %s {%d, %d, %d, %d} is off by %g\n", qed_backend_name(path),
                    qed_precision_names[precision], each->name, shape.rows, shape.width,
                    shape.outputs, shape.head_width, off);
        faults++;
    }
    return faults;
}

// Each instruction set takes long to compile. Those between the portable one and
// the device's own are left to `./run test kernels`.
static bool is_tested(qed_isa isa)
{
    const bool is_between = isa != QED_ISA_PORTABLE && isa != qed_device_describe(device)->isa;
    return qed_host_has_isa(isa) && (!is_between || g_getenv("QED_TEST_EVERY_ISA"));
}

static void own_kernels_match_the_reference(G_GNUC_UNUSED void **state)
{
    int faults = 0;
    for (qed_isa isa = QED_ISA_PORTABLE; isa <= qed_device_describe(device)->isa; isa++)
        for (qed_precision each = QED_F32; each < QED_PRECISIONS && is_tested(isa); each++)
            faults += count_faults(each, false, isa);
    assert_int_equal(faults, 0);
}

static void clblast_matches_the_reference(G_GNUC_UNUSED void **state)
{
    assert_int_equal(count_faults(QED_F32, true, qed_device_describe(device)->isa), 0);
}

static void read_past_a_buffer(G_GNUC_UNUSED void **state)
{
    const int32_t range[2] = {0, 2};
    g_autoptr(qed_buffer) one_row = qed_buffer_new(device, sizeof(float[64]));
    g_autoptr(qed_buffer) ranges = qed_buffer_copy(device, range, sizeof range);
    g_autoptr(qed_buffer) out = qed_buffer_new(device, sizeof(float[64]));
    qed_pool(device, one_row, 64, ranges, 1, out);
    assert_true(qed_device_wait(device, NULL));
}

// Runs this program under Oclgrind, which exits with 0 whatever it finds, and returns its log.
// Its --uninitialized is left out: with it Oclgrind itself computes wrongly, and crashes.
static char *oclgrind_findings(const char *part)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *quoted = g_shell_quote(self);
    g_auto(outcome) run =
        run_shell("oclgrind --check-api --data-races --log log %s %s", quoted, part);
    if (run.status != 0)
        fail_msg("under Oclgrind: %s%s", run.out, run.err);
    return read_text("log");
}

// Oclgrind calls itself a GPU, so this also covers the way that kernels are launched on one.
static void oclgrind_finds_no_race_or_bad_access(G_GNUC_UNUSED void **state)
{
    g_autofree char *findings = oclgrind_findings("table");
    assert_string_equal(findings, "");
}

static void oclgrind_does_find_a_bad_access(G_GNUC_UNUSED void **state)
{
    g_autofree char *findings = oclgrind_findings("fault");
    assert_contains(findings, "Invalid read");
}

static int start(G_GNUC_UNUSED void **state)
{
    device = open_device(under_oclgrind ? NULL : qed_home());
    return under_oclgrind && qed_device_describe(device)->kind == QED_CPU;
}

static int stop(G_GNUC_UNUSED void **state)
{
    qed_device_free(device);
    return 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_kernels_match_the_reference),
        cmocka_unit_test(clblast_matches_the_reference),
        scratch_test(oclgrind_finds_no_race_or_bad_access),
        scratch_test(oclgrind_does_find_a_bad_access),
    };
    under_oclgrind = argc > 1;
    if (!under_oclgrind)
        return cmocka_run_group_tests(tests, start, stop);
    const struct CMUnitTest fault = cmocka_unit_test(read_past_a_buffer);
    const struct CMUnitTest part[] = {strcmp(argv[1], "fault") == 0 ? fault : tests[0]};
    return cmocka_run_group_tests(part, start, stop);
}
