// The rest of `./run test firmware`. An argument picks tests by a pattern of their names.
#include "host/serial/chip_client.h"
#include "tests/appliance/fake_image.h"
#include "tests/firmware/rig.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define CHIP "--serial client"

static void assert_fails(const char *command, const char *reason)
{
    g_auto(outcome) result = run_shell("%s", command);
    assert_contains(result.err, reason);
    assert_int_equal(result.status, 1);
}

static void noise_and_a_killed_daemon_cost_no_answer(G_GNUC_UNUSED void **state)
{
    enum { PAIRS = 300 };
    rig.noise = 0.001;
    write_pairs(PAIRS);
    start_board("qed-mps2-an386", "");
    const GPid daemon = start_daemon(SERVE);
    await(chip_says("host", "ready"));
    // The last third of the input is held back until the daemon is there again.
    const GPid job = start_service(
        "job.log",
        "sh -c '(head -n 200 pairs.tsv; until [ -e back ]; do sleep 0.1; done; tail -n 100 "
        "pairs.tsv) | qed chip score - --share 0.7 " CHIP " >rows'");
    await(file_has("rows", "\"id\": \"100\""));
    stop_service(daemon, SIGKILL);
    await(file_has("rows", "\"id\": \"200\""));
    start_daemon(SERVE);
    await(status_is("chips/0/host", "ready"));
    write_text("back", "");
    assert_int_equal(await_exit(job), 0);

    g_autoptr(json_t) rows = rows_of("cat rows");
    const makers counts = check_rows(rows, "pairs.tsv");
    const unsigned changed = wire_bytes_changed(rig.client) + wire_bytes_changed(rig.host);
    print_message("%u bytes changed; %u by the chip, %u by the host, %u in its absence\n", changed,
                  counts.by_chip, counts.by_host, counts.host_away);
    assert_true(counts.by_chip > 0 && counts.by_host > 0 && counts.host_away > 0);
    assert_true(changed > 100 && chip_number("counts/frames_damaged") > 50);
}

static void long_and_bad_segments_are_offloaded_or_refused(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (int i = 0; i < 400; i++)
        g_string_append_printf(words, "Wort%d ", i);
    g_autofree char *pair = g_strconcat("words ", words->str, "\t", words->str, "\n", NULL);
    write_text("long.tsv", pair);
    start_board("qed-mps2-an386", "");
    assert_fails("qed chip status --serial host", "a client needs the other");
    assert_fails("qed chip score long.tsv " CHIP, "too long for the chip");
    assert_fails("sed 's/Wort/Donaudampfschiff/g' long.tsv | qed chip score " CHIP, "8 KiB");
    g_autoptr(json_t) flagged = rows_of("(cat long.tsv; printf 'a\\t\\377\\nb\\tc\\n') | "
                                        "qed chip score --on-error flag " CHIP);
    assert_true(json_at(flagged, "0/error") && json_at(flagged, "1/error"));
    assert_true(json_is_number(json_at(flagged, "2/hter")));

    start_daemon(SERVE);
    await(chip_says("host", "ready"));
    g_autoptr(json_t) rows = rows_of("qed chip score long.tsv --share 0 " CHIP);
    assert_int_equal(check_rows(rows, "long.tsv").by_host, 1);
    assert_fails("qed chip status --serial host", "in use");
}

static void a_flood_of_text_is_cut_and_the_chip_goes_on(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 100; i++)
        g_string_append(text, "The bank is closed.\tDas Ufer ist geschlossen.\r");
    g_autoptr(GString) screen = g_string_new(NULL);
    start_board("qed-mps2-an386", "");
    const int terminal = open("client", O_RDWR | O_NOCTTY | O_NONBLOCK);
    await(write(terminal, text->str, text->len) != 0 &&
          screen_shows(terminal, screen, "refused: a text is not UTF-8"));
    close(terminal);
    assert_true(chip_number("counts/bytes_lost") > 0);
    assert_true(chip_says("last_reset", "power_on"));
}

static void a_port_that_vanishes_is_picked_up_again(G_GNUC_UNUSED void **state)
{
    start_daemon(SERVE " --http 127.0.0.1:0");
    assert_true(status_is("chips/0/state", "unplugged"));
    start_board("qed-mps2-an386", "");
    for (int i = 0; i < 2; i++) {
        await(status_is("chips/0/state", "connected"));
        wire_plug(rig.host, false);
        await(status_is("chips/0/state", "unplugged"));
        wire_plug(rig.host, true);
    }
    await(status_is("chips/0/state", "connected") && chip_says("host", "ready"));
    g_autoptr(json_t) rows = rows_of("qed chip score in.tsv --accuracy 1 " CHIP);
    assert_int_equal(check_rows(rows, "in.tsv").by_host, 3);
    await(status_number("chips/0/counts/by_host") == 3);

    g_autofree char *url = logged_after("daemon.log", "HTTP: ");
    g_auto(outcome) pages =
        run_shell("curl -s --noproxy '*' %s/metrics; qed status --server d", url);
    assert_contains(pages.out, "qed_chip_by_host_total{device=\"host\"} 3\n");
    assert_contains(pages.out, "qed_chip_last_reset{device=\"host\",cause=\"power_on\"} 1\n");
    assert_contains(pages.out, "chip at host: connected\n  mps2-an386, up for ");
    assert_contains(pages.out, "last reset: power on\n  model qed-micro in slot A, generation 1\n");
}

// QEMU logs what is written to the LEDs and to the GPIO, which it does not model.
static void a_hung_daemon_is_reset_and_one_that_leaves_is_not(G_GNUC_UNUSED void **state)
{
    static const char pulse[] = "(size 4, offset 0x004, value 0x00000001)";
    start_board("qed-mps2-an386", "-d unimp,trace:mps2_fpgaio_write -D pins.log");
    const GPid daemon = start_daemon("-m m --serial host --reset-after 4");
    await(chip_says("host", "ready"));
    await(file_has("pins.log", "offset 0x0 data 0x1 "));
    kill(daemon, SIGSTOP);
    await(file_has("pins.log", pulse));
    assert_true(chip_says("host", "hung"));
    g_autoptr(json_t) rows = rows_of("qed chip score in.tsv --share 1 " CHIP);
    assert_int_equal(check_rows(rows, "in.tsv").host_away, 3);

    kill(daemon, SIGCONT);
    await(status_number("chips/0/counts/host_resets") >= 1 && chip_says("host", "ready"));
    assert_int_equal(stop_service(daemon, SIGTERM), 0);
    await(chip_says("host", "away"));
}

static void provision_fake(const qed_owner *owner)
{
    g_autoptr(GBytes) image = make_fake_image("old", 0.25F, false);
    g_autofree qed_chip_storage *storage = qed_owner_provision(owner, image, NULL);
    write_bytes("flash", storage, sizeof *storage);
}

static void check_recovery(const char *source, const char *cause, int restarts)
{
    g_autoptr(json_t) rows = rows_of("printf '%s\\ttext\\n' | qed chip score " CHIP, source);
    assert_near(hter_at(rows, 0), 0.25, 0);
    assert_true(chip_says("last_reset", cause));
    assert_int_equal(chip_number("counts/restarts"), restarts);
}

static void the_chip_restarts_after_a_hang_or_a_fault(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_owner) owner = qed_owner_read("owner.key", NULL);
    provision_fake(owner);
    static const char *const firmwares[] = {"rigged-mps2-an386", "rigged-mps3-an547"};
    for (size_t i = 0; i < G_N_ELEMENTS(firmwares); i++) {
        start_board(firmwares[i], "");
        check_recovery("calm", "power_on", 0);
        check_recovery("hang", "watchdog", 1);
        check_recovery("fault", "fault", 2);
        stop_service(rig.qemu, SIGKILL);
    }
}

static void a_real_update_outlasts_the_power(G_GNUC_UNUSED void **state)
{
    keep_flash();
    start_board("qed-mps2-an386", "");
    assert_fails("qed keygen --chip other && qed chip update qed-micro --key other.key " CHIP,
                 "not signed with this chip's owner's key");
    g_auto(outcome) update = run_shell("qed chip update qed-micro --key owner.key " CHIP);
    assert_contains(update.out, "model qed-micro in slot B, generation 2\n");
    print_message("with an update: at most %.0f bytes of stack\n", chip_number("stack_bytes"));
    assert_in_range(chip_number("stack_bytes"), 1024, 9 * 1024);

    stop_service(rig.qemu, SIGKILL);
    start_board("qed-mps2-an386", "");
    assert_true(chip_says("slot", "B"));
    g_autoptr(json_t) rows = rows_of("qed chip score in.tsv --share 0 " CHIP);
    assert_int_equal(check_rows(rows, "in.tsv").by_chip, 3);
}

// QEMU's STM32F405 ignores what is written to its flash.
static void a_flash_that_fails_leaves_the_model(G_GNUC_UNUSED void **state)
{
    start_board("qed-stm32f405", "");
    assert_fails("qed chip update qed-micro --key owner.key " CHIP, "the flash did not take");
    assert_true(chip_says("model", "qed-micro"));
}

static void arm_power_cut(uint32_t step)
{
    const int flash = open("flash", O_WRONLY);
    assert_int_equal(pwrite(flash, &step, sizeof step, sizeof(qed_chip_storage)), sizeof step);
    close(flash);
}

static void assert_scores_with(qed_chip_client *client, const char *name)
{
    Qed__Segment segment = QED__SEGMENT__INIT;
    Qed__Score score = QED__SCORE__INIT;
    score.segments = &(Qed__Segment *){&segment};
    score.n_segments = 1;
    g_autoptr(GError) error = NULL;
    const Qed__FromChip *reply = qed_chip_client_ask(client, QED_TO_CHIP(SCORE, score, &score),
                                                     QED__FROM_CHIP__BODY_SCORES, &error);
    assert_no_error(error);
    assert_string_equal(reply->scores->model, name);
}

// Each update starts from what the cut before it left. Only the last is let finish.
static void power_cuts_at_200_points_leave_a_working_model(G_GNUC_UNUSED void **state)
{
    enum { POINTS = 200 };
    g_autoptr(qed_owner) owner = qed_owner_read("owner.key", NULL);
    g_autoptr(GBytes) image = make_fake_image("new", 0.5F, false);
    provision_fake(owner);
    keep_flash();
    for (uint32_t point = 0; point <= POINTS; point++) {
        arm_power_cut(point < POINTS ? 1 + point * UPDATE_STEPS / POINTS : 0);
        start_board("rigged-mps2-an386", "-no-reboot");
        g_autoptr(qed_chip_client) client = qed_chip_client_new("client", 60, NULL);
        assert_scores_with(client, "old");
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) status = qed_chip_client_update(client, owner, image, NULL, &error);
        if (point < POINTS) {
            assert_contains(error ? error->message : "", "has gone");
            assert_int_equal(await_exit(rig.qemu), 0);
        } else {
            assert_scores_with(client, "new");
        }
    }
}

static void one_command_starts_the_appliance(G_GNUC_UNUSED void **state)
{
    const GPid all =
        start_service("daemon.log", "'" QED_SOURCE_DIR "/firmware/appliance.sh' '" QED_BUILD_DIR
                                    "' . -m m --listen d");
    await(file_has("daemon.log", "is running") && chip_says("host", "ready"));
    g_autoptr(json_t) rows = rows_of("qed chip score in.tsv --share 1 " CHIP);
    assert_int_equal(check_rows(rows, "in.tsv").by_host, 3);
    assert_int_equal(stop_service(all, SIGTERM), 0);
    assert_false(g_file_test("client", G_FILE_TEST_IS_SYMLINK));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        rig_test(noise_and_a_killed_daemon_cost_no_answer),
        rig_test(long_and_bad_segments_are_offloaded_or_refused),
        rig_test(a_flood_of_text_is_cut_and_the_chip_goes_on),
        rig_test(a_port_that_vanishes_is_picked_up_again),
        rig_test(a_hung_daemon_is_reset_and_one_that_leaves_is_not),
        rig_test(the_chip_restarts_after_a_hang_or_a_fault),
        rig_test(a_real_update_outlasts_the_power),
        rig_test(a_flash_that_fails_leaves_the_model),
        rig_test(power_cuts_at_200_points_leave_a_working_model),
        rig_test(one_command_starts_the_appliance),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
