// The firmware's main loop, its clock, and its memory of resets.
#include "firmware/boards/cortex-m/hardware.h"
#include "firmware/boards/cortex-m/serial.h"
#include "firmware/core/appliance.h"

#define RESET_CONTROL QED_REGISTER(0xE000ED0C)
#define SYSTEM_RESET 0x05FA0004U
#define HAD_POWER 0x51ED0B07U

enum { TICK_MS = 10, TICKS_A_SECOND = 1000 / TICK_MS };

static volatile struct {
    uint32_t mark, restarts, cause;
} across_resets __attribute__((section(".noinit")));

static qed_ChipStatus_Reset last_reset;
static volatile uint32_t ticks;

void qed_on_tick(void)
{
    ticks++;
}

uint32_t qed_board_milliseconds(void)
{
    return ticks * TICK_MS;
}

const qed_chip_storage *qed_board_storage(void)
{
    return (const qed_chip_storage *)qed_slots;
}

qed_board_facts qed_board_describe(void)
{
    return (qed_board_facts){
        .name = QED_BOARD,
        .last_reset = last_reset,
        .restarts = across_resets.restarts,
        .uptime_seconds = ticks / TICKS_A_SECOND,
        .stack_bytes = qed_stack_used(),
        .bytes_lost = qed_serial_bytes_lost(),
    };
}

static _Noreturn void restart(qed_ChipStatus_Reset cause)
{
    across_resets.cause = cause;
    __asm__ volatile("dsb" ::: "memory");
    for (;;)
        RESET_CONTROL = SYSTEM_RESET;
}

// The warning of the MPS boards' watchdog.
void qed_on_nmi(void)
{
    restart(qed_ChipStatus_Reset_WATCHDOG);
}

void qed_on_fault(void)
{
    restart(qed_ChipStatus_Reset_FAULT);
}

static void note_reset(bool by_watchdog)
{
    const bool had_power =
        across_resets.mark == HAD_POWER && across_resets.cause <= _qed_ChipStatus_Reset_MAX;
    last_reset = !had_power    ? qed_ChipStatus_Reset_POWER_ON
                 : by_watchdog ? qed_ChipStatus_Reset_WATCHDOG
                               : (qed_ChipStatus_Reset)across_resets.cause;
    across_resets.restarts = had_power ? across_resets.restarts + 1 : 0;
    across_resets.cause = qed_ChipStatus_Reset_EXTERNAL;
    across_resets.mark = HAD_POWER;
}

int main(void)
{
    static qed_appliance appliance;
    note_reset(qed_hardware_start());
    qed_start_ticks(QED_MEGAHERTZ * 1000 * TICK_MS);
    qed_appliance_start(&appliance);
    for (;;)
        if (!qed_appliance_step(&appliance))
            qed_serial_sleep();
}
