#include "tests/firmware/rig.h"

#include <string.h>
#include <unistd.h>

struct rig rig;

static void remove_wires(void)
{
    g_clear_pointer(&rig.client, wire_free);
    g_clear_pointer(&rig.host, wire_free);
}

int enter_rig(void **state)
{
    const int failed = enter_scratch_with_services(state);
    rig = (struct rig){0};
    g_auto(outcome) made = run_shell(
        "qed keygen --chip owner && qed chip provision qed-micro --key owner.key -o flash");
    assert_int_equal(made.status, 0);
    return failed;
}

int leave_rig(void **state)
{
    remove_wires();
    return leave_scratch_with_services(state);
}

void keep_flash(void)
{
    assert_int_equal(truncate("flash", (off_t)16 * QED_MIB), 0);
}

void start_board(const char *firmware, const char *qemu_options)
{
    remove_wires();
    rig.client = wire_new("client", rig.noise);
    rig.host = wire_new("host", rig.noise);
    rig.qemu =
        start_service("qemu.log",
                      "'" QED_SOURCE_DIR "/firmware/boards/qemu.sh' '" FIRMWARE_FOLDER
                      "/%s.elf' flash -serial unix:client.socket -serial unix:host.socket %s",
                      firmware, qemu_options);
    await(g_file_test("client", G_FILE_TEST_EXISTS) && g_file_test("host", G_FILE_TEST_EXISTS));
}

static json_t *chip_status(void)
{
    g_auto(outcome) status = run_shell("qed chip status --serial client --json");
    assert_string_equal(status.err, "");
    return json_loads(status.out, 0, NULL);
}

double chip_number(const char *path)
{
    g_autoptr(json_t) status = chip_status();
    assert_true(json_is_number(json_at(status, path)));
    return json_number_value(json_at(status, path));
}

bool chip_says(const char *path, const char *text)
{
    g_autoptr(json_t) status = chip_status();
    return g_strcmp0(json_string_value(json_at(status, path)), text) == 0;
}

void write_pairs(int count)
{
    static const char *const parts[][2] = {
        {"The bridge was built in 1894", "Die Brücke wurde 1894 gebaut"},
        {"The bank is closed", "Das Ufer ist geschlossen"},
        {"He was born in London", "Er wurde in London geboren"},
        {"The troops withdrew at dawn", "Die Truppen zogen bei Dämmerung ein"},
        {"She won the election", "Sie gewann die Wahl"},
        {"Its bark is furrowed and scaly", "Sein Bellen ist furrowed und schuppig"},
        {"The church stands by the river", "Die Kirche steht am Fluss"},
    };
    const int kinds = G_N_ELEMENTS(parts);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        const char *const *first = parts[i % kinds], *const *second = parts[i / kinds % kinds];
        g_string_append_printf(text, "%s (%d). %s.\t%s (%d). %s.\n", first[0], i, second[0],
                               first[1], i, second[1]);
    }
    write_text("pairs.tsv", text->str);
}

static bool take_flag(json_t *row, const char *name)
{
    json_t *flags = json_object_get(row, "flags");
    for (size_t i = 0; i < json_array_size(flags); i++)
        if (g_str_equal(json_string_value(json_array_get(flags, i)), name))
            return json_array_remove(flags, i) == 0;
    return false;
}

makers check_rows(json_t *rows, const char *input)
{
    g_autoptr(json_t) small = rows_of("qed score -m qed-micro %s --on-error flag", input);
    g_autoptr(json_t) large = rows_of("qed score -m m %s", input);
    assert_int_equal(json_array_size(rows), json_array_size(large));
    makers counts = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const bool by_host = take_flag(row, "by_host"), host_away = take_flag(row, "host_away");
        assert_int_not_equal(take_flag(row, "by_chip"), by_host);
        g_autofree char *actual = json_dumps(row, 0);
        g_autofree char *expected = json_dumps(json_array_get(by_host ? large : small, i), 0);
        assert_string_equal(actual, expected);
        ++*(by_host ? &counts.by_host : host_away ? &counts.host_away : &counts.by_chip);
    }
    return counts;
}

bool screen_shows(int terminal, GString *screen, const char *text)
{
    char byte = 0;
    while (read(terminal, &byte, 1) == 1)
        g_string_append_c(screen, byte ? byte : ' ');
    return strstr(screen->str, text) != NULL;
}
