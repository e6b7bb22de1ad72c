// The model code on the emulated boards: the same bits as on the host, and within its budgets.
#include "firmware/model/self_test.h"
#include "tests/firmware/rig.h"
#include "tests/support/chip_images.h"
#include "tests/support/expect.h"
#include "tests/support/sentences.h"

#define RUN "'" QED_SOURCE_DIR "/tests/firmware/bare/run.sh' '" FIRMWARE_FOLDER "'/"

enum { M4_BUDGET = 8000000, STACK_BUDGET = 4096 };

static const char *const boards[] = {"stm32f405", "mps2-an386", "mps3-an547"};
enum { M4, OTHER_M4, M55 };

// Returns the mean instructions for a pair.
static double assert_same_bits(int board, char *const *src, char *const *mt, bool pretokenized)
{
    g_autofree qed_image *image = read_image(MICRO_IMAGE);
    const qed_chip_model model = open_image(image);
    g_autoptr(GString) input = g_string_new(pretokenized ? "pretokenized\n" : "raw\n");
    for (size_t i = 0; src[i]; i++)
        g_string_append_printf(input, "%s\t%s\n", src[i], mt[i]);
    write_text("pairs", input->str);
    g_auto(outcome) ran =
        run_shell(RUN "bare_scores-%s.elf '" MICRO_IMAGE "' <pairs", boards[board]);
    assert_int_equal(ran.status, 0);
    char *at = ran.out;
    double instructions = 0;
    int pairs = 0;
    for (; *src; src++, mt++, pairs++) {
        qed_chip_result result;
        const qed_chip_status status = score_on_chip(&model, *src, *mt, pretokenized, &result);
        assert_int_equal(strtoul(at, &at, 10), status);
        assert_int_equal(strtoul(at, &at, 10),
                         status == QED_CHIP_OK ? qed_chip_digest(&result) : 0);
        instructions += (double)strtoul(at, &at, 10);
    }
    const unsigned long stack = strtoul(at, NULL, 10);
    print_message("%s: %d pairs agree, at %.0f instructions each and %lu bytes of stack\n",
                  boards[board], pairs, instructions / pairs, stack);
    assert_in_range(stack, 1, STACK_BUDGET);
    return instructions / pairs;
}

static void each_boards_kernels_agree_with_plain_c(G_GNUC_UNUSED void **state)
{
    for (size_t board = 0; board < G_N_ELEMENTS(boards); board++) {
        g_autofree char *command =
            g_strdup_printf(RUN "bare_kernels-%s.elf </dev/null", boards[board]);
        assert_prints(command, "all agree");
    }
}

// The last ones are the longest that fit, too long, and invalid.
static GStrv make_up_side(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GPtrArray *lines = g_ptr_array_new();
    for (int i = 0; i < 24; i++)
        g_ptr_array_add(lines, make_up_text(random, 20));
    g_ptr_array_add(lines, g_strdup("Мост 👍 Bru\u0308cke"));
    g_ptr_array_add(lines, repeat_word("Haus", QED_CHIP_MAX_WORDS));
    g_ptr_array_add(lines, repeat_word("Haus", QED_CHIP_MAX_WORDS + 1));
    g_ptr_array_add(lines, g_strdup("Haus \xc3"));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, false);
}

static void each_board_scores_raw_text_as_the_host_does(G_GNUC_UNUSED void **state)
{
    g_auto(GStrv) src = make_up_side(1), mt = make_up_side(2);
    for (int board = 0; board < (int)G_N_ELEMENTS(boards); board++)
        assert_same_bits(board, src, mt, false);
}

static void all_dev_pairs_agree_within_the_budgets_of_instructions(G_GNUC_UNUSED void **state)
{
    g_autofree char *src_path = shared_data("mlqe-pe/en-de/dev.src");
    g_autofree char *mt_path = shared_data("mlqe-pe/en-de/dev.mt");
    g_auto(GStrv) src = read_lines(src_path), mt = read_lines(mt_path);
    const double with_dsp = assert_same_bits(M4, src, mt, true);
    const double with_helium = assert_same_bits(M55, src, mt, true);
    assert_true(with_dsp <= M4_BUDGET && 3 * with_helium <= with_dsp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_boards_kernels_agree_with_plain_c),
        scratch_test(each_board_scores_raw_text_as_the_host_does),
        scratch_test(all_dev_pairs_agree_within_the_budgets_of_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
