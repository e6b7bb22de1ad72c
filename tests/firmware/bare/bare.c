#include "tests/firmware/bare/bare.h"

#include <string.h>

enum { OPEN = 0x01, WRITE = 0x05, READ = 0x06, EXIT = 0x20 }; // of Arm's semihosting
enum { FOR_READING = 0, FOR_WRITING = 4, APPLICATION_EXIT = 0x20026 };
enum { PERIOD = 1 << 24, FAULTED = 99 };

static uintptr_t input, output;
static volatile uint32_t periods;

static uintptr_t ask_host(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third)
{
    const uintptr_t arguments[] = {first, second, third};
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static _Noreturn void leave(int status)
{
    for (;;)
        ask_host(EXIT, APPLICATION_EXIT, status, 0);
}

size_t bare_read(void *data, size_t size)
{
    size_t left = size;
    for (size_t before = 0; left > 0 && left != before;) {
        before = left;
        left = ask_host(READ, input, (uintptr_t)data + size - left, left);
    }
    return size - left;
}

void bare_write(const void *data, size_t size)
{
    ask_host(WRITE, output, (uintptr_t)data, size);
}

void bare_print(const char *text)
{
    bare_write(text, strlen(text));
}

void bare_print_number(uint64_t number)
{
    char digits[20], *const end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    bare_write(first, end - first);
}

// With "-icount shift=0" an instruction takes a nanosecond.
uint64_t bare_instructions(void)
{
    uint32_t whole = 0, left = 0;
    do {
        whole = periods;
        left = QED_SYSTICK_VALUE;
    } while (left == 0 || whole != periods);
    return ((uint64_t)whole * PERIOD + PERIOD - left) * 1000 / QED_MEGAHERTZ;
}

void qed_on_tick(void)
{
    periods++;
}

void qed_on_interrupt(void)
{
    leave(FAULTED);
}

void qed_on_nmi(void)
{
    leave(FAULTED);
}

void qed_on_fault(void)
{
    leave(FAULTED);
}

int main(void)
{
    static const char console[] = ":tt";
    input = ask_host(OPEN, (uintptr_t)console, FOR_READING, strlen(console));
    output = ask_host(OPEN, (uintptr_t)console, FOR_WRITING, strlen(console));
    qed_start_ticks(PERIOD);
    leave(bare_main());
}
