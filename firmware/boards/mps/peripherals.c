#include "firmware/boards/mps/peripherals.h"

#include "proto/link.h"

#define UART(line, offset) QED_REGISTER(qed_mps.uarts[line].registers + (offset))
#define GPIO(offset) QED_REGISTER(qed_mps.gpio + (offset))
#define WATCHDOG(offset) QED_REGISTER(qed_mps.watchdog + (offset))

enum {
    UART_DATA = 0x00,
    UART_STATE = 0x04,
    UART_CONTROL = 0x08,
    UART_CLEAR = 0x0C,
    UART_DIVISOR = 0x10
};
enum { SENDING = 1 << 0, RECEIVING = 1 << 1, BOTH_WITH_INTERRUPTS = 0xF };
enum { GPIO_OUTPUT = 0x04, GPIO_ENABLE = 0x10, HOST_RESET_PIN = 1 << 0 };
enum {
    WATCHDOG_LOAD = 0x00,
    WATCHDOG_CONTROL = 0x08,
    WATCHDOG_CLEAR = 0x0C,
    WATCHDOG_LOCK = 0xC00
};
enum { WATCHDOG_KEY = 0x1ACCE551, WARN_AND_RESET = 3 };

static void start_uart(qed_line line)
{
    UART(line, UART_DIVISOR) = QED_MEGAHERTZ * 1000000 / QED_LINK_BAUD;
    UART(line, UART_CONTROL) = BOTH_WITH_INTERRUPTS;
    (void)UART(line, UART_DATA); // or else QEMU takes a second to notice that it may deliver
    qed_enable_interrupt(qed_mps.uarts[line].receive_interrupt);
    qed_enable_interrupt(qed_mps.uarts[line].send_interrupt);
}

bool qed_hardware_start(void)
{
    WATCHDOG(WATCHDOG_LOCK) = WATCHDOG_KEY;
    WATCHDOG(WATCHDOG_LOAD) = QED_WATCHDOG_SECONDS * qed_mps.watchdog_hertz;
    WATCHDOG(WATCHDOG_CONTROL) = WARN_AND_RESET;
    WATCHDOG(WATCHDOG_LOCK) = 0;
    GPIO(GPIO_OUTPUT) = 0;
    GPIO(GPIO_ENABLE) = HOST_RESET_PIN;
    start_uart(QED_CLIENT_LINE);
    start_uart(QED_HOST_LINE);
    return false;
}

void qed_board_feed_watchdog(void)
{
    WATCHDOG(WATCHDOG_LOCK) = WATCHDOG_KEY;
    WATCHDOG(WATCHDOG_CLEAR) = 1;
    WATCHDOG(WATCHDOG_LOCK) = 0;
}

void qed_board_signal(qed_board_signals signals)
{
    static bool resetting;
    const uint32_t leds = signals.model_led | signals.host_led << 1;
    if (QED_REGISTER(qed_mps.leds) != leds)
        QED_REGISTER(qed_mps.leds) = leds;
    if (signals.host_reset != resetting)
        GPIO(GPIO_OUTPUT) = signals.host_reset ? HOST_RESET_PIN : 0;
    resetting = signals.host_reset;
}

bool qed_uart_receive(qed_line line, uint8_t *byte)
{
    // An interrupt that is cleared here is served by this call, or by the send that follows it.
    UART(line, UART_CLEAR) = SENDING | RECEIVING;
    if (!(UART(line, UART_STATE) & RECEIVING))
        return false;
    *byte = (uint8_t)UART(line, UART_DATA);
    return true;
}

bool qed_uart_send(qed_line line, uint8_t byte)
{
    if (UART(line, UART_STATE) & SENDING)
        return false;
    UART(line, UART_DATA) = byte;
    return true;
}

// This UART interrupts once after each byte, so there is nothing to switch.
void qed_uart_await_room(qed_line line, bool wanted)
{
    (void)line;
    (void)wanted;
}
