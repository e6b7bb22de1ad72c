// The registers are those of ST's reference manual RM0090. docs/firmware.md lists the pins.
#include "firmware/boards/cortex-m/hardware.h"
#include "proto/link.h"

#define RCC(offset) QED_REGISTER(0x40023800 + (offset))
#define FLASH_ACR QED_REGISTER(0x40023C00)
#define IWDG(offset) QED_REGISTER(0x40003000 + (offset))
#define GPIO(port, offset) QED_REGISTER((port) + (offset))
#define USART(line, offset) QED_REGISTER(usarts[line].registers + (offset))

enum {
    CR = 0x00,
    PLLCFGR = 0x04,
    CFGR = 0x08,
    AHB1ENR = 0x30,
    APB1ENR = 0x40,
    APB2ENR = 0x44,
    CSR = 0x74
};
enum {
    PORT_A = 0x40020000,
    PORT_B = 0x40020400,
    MODER = 0x00,
    PUPDR = 0x0C,
    BSRR = 0x18,
    AFR = 0x20
};
enum { MODEL_LED_PIN = 0, HOST_LED_PIN = 1, HOST_RESET_PIN = 5 }; // of port B
enum { SR = 0x00, DR = 0x04, BRR = 0x08, CR1 = 0x0C };
enum { RE = 1 << 2, TE = 1 << 3, ORE = 1 << 3, RXNE = 1 << 5, TXE = 1 << 7, UE = 1 << 13 };
enum { KR = 0x00, PR = 0x04, RLR = 0x08, FEED = 0xAAAA };

static const struct {
    uintptr_t registers;
    unsigned interrupt, bus_divisor, send_pin, receive_pin; // the pins are of port A
} usarts[QED_LINES] = {
    [QED_CLIENT_LINE] = {0x40011000, 37, 2, 9, 10},
    [QED_HOST_LINE] = {0x40004400, 38, 4, 2, 3},
};

// 168 MHz from the internal oscillator, so that any crystal or none will do. The chip changes over
// by itself once the PLL has locked.
static void start_clocks(void)
{
    enum { FIVE_WAIT_STATES = 5, PREFETCH = 1 << 8, INSTRUCTION_CACHE = 1 << 9 };
    enum { PLL_FIELDS = 0x0F437FFF, M = 8, N = 168 << 6, Q = 7 << 24, PLL_ON = 1 << 24 };
    enum { APB1_QUARTER = 5 << 10, APB2_HALF = 4 << 13, FROM_PLL = 2 };
    enum { PORTS_A_AND_B = 3, USART2 = 1 << 17, USART1 = 1 << 4 };
    FLASH_ACR = FIVE_WAIT_STATES | PREFETCH | INSTRUCTION_CACHE;
    RCC(PLLCFGR) = (RCC(PLLCFGR) & ~PLL_FIELDS) | M | N | Q;
    RCC(CFGR) = APB1_QUARTER | APB2_HALF;
    RCC(CR) |= PLL_ON;
    RCC(CFGR) |= FROM_PLL;
    RCC(AHB1ENR) |= PORTS_A_AND_B;
    RCC(APB1ENR) |= USART2;
    RCC(APB2ENR) |= USART1;
    (void)RCC(APB2ENR); // the clocks take two cycles to arrive
}

static void start_watchdog(void)
{
    enum { START = 0xCCCC, UNLOCK = 0x5555, DIVIDE_BY_64 = 4, HERTZ = 32000 / 64 };
    IWDG(KR) = START;
    IWDG(KR) = UNLOCK;
    IWDG(PR) = DIVIDE_BY_64;
    IWDG(RLR) = QED_WATCHDOG_SECONDS * HERTZ;
    IWDG(KR) = FEED;
}

// Pulled up, so that a loose wire is an idle line.
static void give_to_usart(unsigned pin)
{
    enum { ALTERNATE = 2, PULL_UP = 1, USART_FUNCTION = 7 };
    GPIO(PORT_A, AFR + pin / 8 * 4) |= USART_FUNCTION << pin % 8 * 4;
    GPIO(PORT_A, PUPDR) |= PULL_UP << pin * 2;
    GPIO(PORT_A, MODER) |= ALTERNATE << pin * 2;
}

static void start_usart(qed_line line)
{
    const uint32_t hertz = QED_MEGAHERTZ * 1000000 / usarts[line].bus_divisor;
    give_to_usart(usarts[line].send_pin);
    give_to_usart(usarts[line].receive_pin);
    USART(line, BRR) = (hertz + QED_LINK_BAUD / 2) / QED_LINK_BAUD;
    qed_uart_await_room(line, false);
    qed_enable_interrupt(usarts[line].interrupt);
}

bool qed_hardware_start(void)
{
    enum { OUTPUT = 1, BY_WATCHDOG = 1 << 29, CLEAR_CAUSES = 1 << 24 };
    start_clocks();
    start_watchdog();
    GPIO(PORT_B, MODER) |=
        OUTPUT << MODEL_LED_PIN * 2 | OUTPUT << HOST_LED_PIN * 2 | OUTPUT << HOST_RESET_PIN * 2;
    start_usart(QED_CLIENT_LINE);
    start_usart(QED_HOST_LINE);
    const bool by_watchdog = RCC(CSR) & BY_WATCHDOG;
    RCC(CSR) |= CLEAR_CAUSES;
    return by_watchdog;
}

void qed_board_feed_watchdog(void)
{
    IWDG(KR) = FEED;
}

static uint32_t drive(unsigned pin, bool high)
{
    return 1U << (high ? pin : pin + 16);
}

void qed_board_signal(qed_board_signals signals)
{
    GPIO(PORT_B, BSRR) = drive(MODEL_LED_PIN, signals.model_led) |
                         drive(HOST_LED_PIN, signals.host_led) |
                         drive(HOST_RESET_PIN, signals.host_reset);
}

bool qed_uart_receive(qed_line line, uint8_t *byte)
{
    const uint32_t state = USART(line, SR);
    if (!(state & (RXNE | ORE)))
        return false;
    const uint8_t received = (uint8_t)USART(line, DR);
    *byte = state & ORE ? QED_LOST_BYTES : received;
    return true;
}

bool qed_uart_send(qed_line line, uint8_t byte)
{
    if (!(USART(line, SR) & TXE))
        return false;
    USART(line, DR) = byte;
    return true;
}

// A flag of SR has its interrupt's enable at the same bit of CR1.
void qed_uart_await_room(qed_line line, bool wanted)
{
    USART(line, CR1) = UE | TE | RE | RXNE | (wanted ? TXE : 0);
}
