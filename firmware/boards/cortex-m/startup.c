#include "firmware/boards/cortex-m/cpu.h"

#include <string.h>

#define COPROCESSOR_ACCESS QED_REGISTER(0xE000ED88)
#define UNUSED_STACK 0x57ACC0DEU

// From sections.ld.
extern uint32_t qed_stack_start[], qed_stack_end[];
extern uint8_t qed_data_start[], qed_data_end[], qed_data_image[], qed_bss_start[], qed_bss_end[];

enum { FAULTS = 12, INTERRUPTS = 64 };
typedef void (*handler)(void);

__extension__ static const struct {
    uint32_t *stack;
    handler reset, nmi, faults[FAULTS], tick, interrupts[INTERRUPTS];
} vectors __attribute__((section(".vectors"), used)) = {
    .stack = qed_stack_end,
    .reset = qed_reset,
    .nmi = qed_on_nmi,
    .faults = {[0 ... FAULTS - 1] = qed_on_fault},
    .tick = qed_on_tick,
    .interrupts = {[0 ... INTERRUPTS - 1] = qed_on_interrupt},
};

static size_t span(const void *start, const void *end)
{
    return (uintptr_t)end - (uintptr_t)start;
}

static void mark_stack(void)
{
    uint32_t *in_use = NULL;
    __asm__ volatile("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = qed_stack_start; word < in_use; word++)
        *word = UNUSED_STACK;
}

size_t qed_stack_used(void)
{
    const uint32_t *word = qed_stack_start;
    while (*word == UNUSED_STACK)
        word++;
    return span(word, qed_stack_end);
}

void qed_reset(void)
{
    COPROCESSOR_ACCESS |= 0xFU << 20; // the FPU, and Helium with it
    __asm__ volatile("dsb; isb" ::: "memory");
    memcpy(qed_data_start, qed_data_image, span(qed_data_start, qed_data_end));
    memset(qed_bss_start, 0, span(qed_bss_start, qed_bss_end));
    mark_stack();
    main();
    qed_on_fault();
}
