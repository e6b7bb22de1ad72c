// The firmware's core on a simulated board, between a client and a mock host. Its clock is its own,
// and its lines carry what 115,200 baud would. The chip starts with the fake model "old".
#pragma once

#include "firmware/core/board.h"
#include "host/serial/chip_client.h"
#include "tests/appliance/fake_image.h"
#include "tests/support/support.h"

#define OLD_HTER 0.25F
// The mock host's HTER is this plus a thousandth for each byte of the MT, and it finds no words.
#define HOST_HTER 0.5F

typedef enum {
    HOST_SCORES,
    HOST_REFUSES, // with `refusal`
    HOST_MUTE,    // its heart beats, but it answers nothing
    HOST_WAITING, // it says that it cannot score
    HOST_DEAD,
} host_mood;

extern struct bench {
    qed_chip_storage *storage;
    qed_owner *owner;
    uint32_t now, steps_until_power_cut;
    double noise; // the share of bytes that are changed or lost, on both lines and both ways
    host_mood host;
    Qed__Error__Code refusal;
    uint32_t reset_after_ms;
    unsigned host_requests, chip_beats, client_replies;
    qed_board_signals signals;
} bench;

int enter_bench(void **state);
int leave_bench(void **state);
#define bench_test(test) cmocka_unit_test_setup_teardown(test, enter_bench, leave_bench)

void bench_boot(void);
void bench_run(uint32_t milliseconds);
void bench_restart_host(void);
void bench_restart_client(void);

// Sends a request, again in each new session.
void bench_send(GBytes *request);
// NULL if the power failed. It lasts until the test ends.
const Qed__FromChip *bench_await(void);
const Qed__FromChip *bench_ask(Qed__ToChip request);

// The request lasts until the next call.
Qed__ToChip score_request(const char *src, const char *mt);
const Qed__ChipStatus *bench_status(void);
void assert_refused(const Qed__FromChip *answer, Qed__Error__Code code, const char *reason);
void assert_scored(const Qed__FromChip *answer, Qed__Maker maker, float hter);

// Puts bytes on the client's line, in place of the client, and gives what the chip has sent by the
// time that it is quiet. That lasts until the next call.
const char *bench_type(const char *text);
void bench_put(qed_line line, const void *bytes, size_t size);
