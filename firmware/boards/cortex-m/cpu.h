// What every Cortex-M has, and what the start-up code expects of a program.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define QED_REGISTER(address) (*(volatile uint32_t *)(address))

#define QED_SYSTICK_CONTROL QED_REGISTER(0xE000E010)
#define QED_SYSTICK_RELOAD QED_REGISTER(0xE000E014)
#define QED_SYSTICK_VALUE QED_REGISTER(0xE000E018)

// The two model slots, one after the other.
extern uint8_t qed_slots[];

// The program defines these.
int main(void);
void qed_on_tick(void);
void qed_on_interrupt(void); // any peripheral's
_Noreturn void qed_on_nmi(void);
_Noreturn void qed_on_fault(void);

_Noreturn void qed_reset(void);

// The most bytes of stack that have been in use since the reset.
size_t qed_stack_used(void);

// Calls qed_on_tick() every `period` cycles, up to 2^24.
static inline void qed_start_ticks(uint32_t period)
{
    enum { ENABLE = 1, INTERRUPT = 2, CORE_CLOCK = 4 };
    QED_SYSTICK_RELOAD = period - 1;
    QED_SYSTICK_VALUE = 0;
    QED_SYSTICK_CONTROL = ENABLE | INTERRUPT | CORE_CLOCK;
}
