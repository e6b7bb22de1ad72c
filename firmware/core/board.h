// All that the core needs of a board. A program links exactly one.
#pragma once

#include "firmware/core/storage.h"
#include "proto/chip.pb.h"

// Wraps after 49 days.
uint32_t qed_board_milliseconds(void);

typedef enum { QED_CLIENT_LINE, QED_HOST_LINE, QED_LINES } qed_line;

// Where bytes were lost, the line gives this one, which neither a checksum nor UTF-8 lets pass.
enum { QED_LOST_BYTES = 0xFF };

// Neither waits. Write no more than there is room for.
bool qed_board_read(qed_line line, uint8_t *byte);
void qed_board_write(qed_line line, const void *bytes, size_t size);
size_t qed_board_room(qed_line line);

typedef struct {
    bool model_led, host_led, host_reset;
} qed_board_signals;

void qed_board_signal(qed_board_signals signals);

// Without this for so long, the board restarts.
enum { QED_WATCHDOG_SECONDS = 5 };
void qed_board_feed_watchdog(void);

// Erasing sets all bits, and programming only clears some. A failure shows when they are read back.
const qed_chip_storage *qed_board_storage(void);
void qed_board_erase(const qed_slot *slot);
void qed_board_program(const void *place, const void *bytes, size_t size);

typedef struct {
    const char *name;
    qed_ChipStatus_Reset last_reset;
    uint32_t restarts, uptime_seconds, stack_bytes, bytes_lost;
} qed_board_facts;

qed_board_facts qed_board_describe(void);
