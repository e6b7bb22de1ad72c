// For test programs that run alone on an emulated board, as run.sh starts them.
#pragma once

#include "firmware/boards/cortex-m/cpu.h"

// The test defines this. Its result is QEMU's exit status; a fault gives 99.
// run.sh loads its IMAGE at `qed_slots`.
int bare_main(void);

// From QEMU's standard input. Returns fewer bytes than `size` only at the end.
size_t bare_read(void *data, size_t size);
// To its standard output.
void bare_write(const void *data, size_t size);
void bare_print(const char *text);
void bare_print_number(uint64_t number);

// Since the start, to within a cycle of the board's clock: 40 instructions at most.
uint64_t bare_instructions(void);
