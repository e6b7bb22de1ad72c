// Checks the start-up code and the count of instructions, and copies its input to its output.
#include "tests/firmware/bare/bare.h"

enum { TURNS = 1000000, STEPS_A_TURN = 2, TOLERANCE = 200 };

static volatile float initialised = 1.5F;
static volatile uint32_t cleared;

static uint64_t count_loop(void)
{
    uint32_t turns = TURNS;
    const uint64_t start = bare_instructions();
    __asm__ volatile("1: subs %0, #1; bne 1b" : "+r"(turns) : : "cc");
    return bare_instructions() - start;
}

int bare_main(void)
{
    char text[64];
    bare_write(text, bare_read(text, sizeof text));
    bare_write(qed_slots, 4);
    if (initialised * initialised != 2.25F || cleared != 0 || qed_stack_used() < sizeof text)
        return 1;
    return count_loop() - (uint64_t)TURNS * STEPS_A_TURN <= TOLERANCE ? 0 : 2;
}
