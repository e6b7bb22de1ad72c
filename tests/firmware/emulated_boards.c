// The quick part of `./run test firmware`: each board scores and offloads to the real daemon.
#include "tests/firmware/rig.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { PAIRS = 8, STACK_BYTES = 10 * 1024, STACK_MARGIN = 1024 };

static void check_startup(const char *board)
{
    g_auto(outcome) bare =
        run_shell("printf 'slot' >image && echo input | '" QED_SOURCE_DIR
                  "/tests/firmware/bare/run.sh' '" FIRMWARE_FOLDER "/bare_startup-%s.elf' image",
                  board);
    assert_int_equal(bare.status, 0);
    assert_string_equal(bare.out, "input\nslot");
}

static void check_terminal(void)
{
    static const char keys[] = "Good morning. ||| Guten Morgen.\r";
    g_autoptr(GString) screen = g_string_new(NULL);
    const int terminal = open("client", O_RDWR | O_NOCTTY | O_NONBLOCK);
    // Keys that come before the firmware has started are lost.
    await(write(terminal, "\r", 1) == 1 && screen_shows(terminal, screen, "> "));
    assert_int_equal(write(terminal, keys, strlen(keys)), strlen(keys));
    await(screen_shows(terminal, screen, "\r\nMT  "));
    assert_contains(screen->str, "from qed-micro on the chip");
    close(terminal);
}

static makers score_pairs(const char *options)
{
    g_autoptr(json_t) rows = rows_of("qed chip score pairs.tsv --serial client %s", options);
    return check_rows(rows, "pairs.tsv");
}

static void check_board(const char *board)
{
    g_autofree char *firmware = g_strconcat("qed-", board, NULL);
    check_startup(board);
    start_board(firmware, "");
    check_terminal();
    write_pairs(PAIRS);
    assert_int_equal(score_pairs("--share 0").by_chip, PAIRS);

    start_daemon(SERVE);
    await(chip_says("host", "ready"));
    // On a machine that is starved, the host may truly be away for a while.
    await(score_pairs("--share 1").by_host == PAIRS);
    await(status_number("chips/0/counts/by_host") >= PAIRS);
    assert_true(status_is("chips/0/board", board));

    const double stack = chip_number("stack_bytes");
    print_message("%s: at most %.0f bytes of stack\n", board, stack);
    assert_in_range(stack, STACK_MARGIN, STACK_BYTES - STACK_MARGIN);
}

static void the_stm32f405_scores_and_offloads(G_GNUC_UNUSED void **state)
{
    check_board("stm32f405");
}

static void the_mps2_an386_scores_and_offloads(G_GNUC_UNUSED void **state)
{
    check_board("mps2-an386");
}

static void the_mps3_an547_scores_and_offloads(G_GNUC_UNUSED void **state)
{
    check_board("mps3-an547");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(the_stm32f405_scores_and_offloads),
        rig_test(the_mps2_an386_scores_and_offloads),
        rig_test(the_mps3_an547_scores_and_offloads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
