// What differs between boards. With these, board.c and serial.c make the core's board.h, but for
// the signals, the watchdog's feeding and the flash, which each board defines as it stands there.
#pragma once

#include "firmware/boards/cortex-m/cpu.h"
#include "firmware/core/board.h"

// Starts the clocks, pins, UARTs and watchdog. Returns whether the watchdog caused the last reset,
// where a register tells.
bool qed_hardware_start(void);

// These fail if the UART is not ready. An interrupt calls both in turn, which must clear it.
bool qed_uart_receive(qed_line line, uint8_t *byte);
bool qed_uart_send(qed_line line, uint8_t byte);
// Whether there is more to send, so that the UART must interrupt once it has room.
void qed_uart_await_room(qed_line line, bool wanted);

static inline void qed_enable_interrupt(unsigned number)
{
    QED_REGISTER(0xE000E100 + number / 32 * 4) = 1U << number % 32;
}

static inline void qed_hold_interrupts(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
}

static inline void qed_allow_interrupts(void)
{
    __asm__ volatile("cpsie i" ::: "memory");
}
