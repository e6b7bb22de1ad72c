// A board under QEMU, with the terminals `client` and `host` and its flash in the file `flash`.
#pragma once

#include "tests/firmware/wire.h"
#include "tests/support/services.h"

#define FIRMWARE_FOLDER QED_BUILD_DIR "/firmware"
#define SERVE "-m m --serial host --reset-after 0"

extern struct rig {
    GPid qemu;
    wire *client, *host;
    double noise; // for the next start
} rig;

// A cmocka fixture, as service_test, with qed-micro in the flash and the key `owner.key`.
int enter_rig(void **state);
int leave_rig(void **state);
#define rig_test(test) cmocka_unit_test_setup_teardown(test, enter_rig, leave_rig)

// Makes `flash` one that the mps2-an386 writes to.
void keep_flash(void);
// `firmware` is such as "qed-stm32f405". The one before must have ended.
void start_board(const char *firmware, const char *qemu_options);

// From `qed chip status`, by a path as for json_at().
double chip_number(const char *path);
bool chip_says(const char *path, const char *text);

// Adds what has come on an open terminal to `screen`, and looks for `text` there.
bool screen_shows(int terminal, GString *screen, const char *text);

// `pairs.tsv`: ordinary pairs, no two alike.
void write_pairs(int count);

typedef struct {
    unsigned by_chip, by_host, host_away;
} makers;

// Each row must be exactly what its maker's model gives on this machine for that row of `input`.
makers check_rows(json_t *rows, const char *input);
