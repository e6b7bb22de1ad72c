#include "firmware/boards/cortex-m/serial.h"

#include "firmware/boards/cortex-m/hardware.h"
#include "proto/link.h"

enum { RING_BYTES = 2048 };
_Static_assert(RING_BYTES >= QED_LINK_WINDOW * QED_FRAME_BYTES, "a window must fit");

// One side puts and the other takes, so neither needs a lock.
typedef struct {
    volatile uint8_t bytes[RING_BYTES];
    volatile uint32_t put, taken;
} ring;

static ring incoming[QED_LINES], outgoing[QED_LINES];
static volatile uint32_t bytes_lost;
static volatile bool interrupted;

static size_t room_in(const ring *buffer)
{
    return RING_BYTES - (buffer->put - buffer->taken);
}

static void put(ring *buffer, uint8_t byte)
{
    if (room_in(buffer) == 0)
        return;
    buffer->bytes[buffer->put % RING_BYTES] = byte;
    buffer->put++;
}

static bool peek(const ring *buffer, uint8_t *byte)
{
    if (buffer->put == buffer->taken)
        return false;
    *byte = buffer->bytes[buffer->taken % RING_BYTES];
    return true;
}

static void receive(qed_line line)
{
    for (uint8_t byte = 0; qed_uart_receive(line, &byte);) {
        const bool fits = room_in(&incoming[line]) > 1;
        put(&incoming[line], fits ? byte : QED_LOST_BYTES);
        bytes_lost += !fits;
    }
}

static void send(qed_line line)
{
    ring *buffer = &outgoing[line];
    for (uint8_t byte = 0; peek(buffer, &byte) && qed_uart_send(line, byte);)
        buffer->taken++;
    qed_uart_await_room(line, room_in(buffer) < RING_BYTES);
}

void qed_on_interrupt(void)
{
    for (qed_line line = QED_CLIENT_LINE; line < QED_LINES; line++) {
        receive(line);
        send(line);
    }
    interrupted = true;
}

bool qed_board_read(qed_line line, uint8_t *byte)
{
    const bool has_byte = peek(&incoming[line], byte);
    incoming[line].taken += has_byte;
    return has_byte;
}

size_t qed_board_room(qed_line line)
{
    return room_in(&outgoing[line]);
}

void qed_board_write(qed_line line, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        put(&outgoing[line], ((const uint8_t *)bytes)[i]);
    qed_hold_interrupts();
    send(line);
    qed_allow_interrupts();
}

// An interrupt that is held back still ends the sleep, so none slips in after the check.
void qed_serial_sleep(void)
{
    qed_hold_interrupts();
    if (!interrupted)
        __asm__ volatile("dsb; wfi" ::: "memory");
    interrupted = false;
    qed_allow_interrupts();
}

uint32_t qed_serial_bytes_lost(void)
{
    return bytes_lost;
}
