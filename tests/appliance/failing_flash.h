// The flash of firmware/core/board.h, in RAM, with a power supply that fails on cue. A step is a
// byte that is programmed, or a part of an erasure. The step that is cut is left half done.
#pragma once

#include <stdint.h>

enum { ERASE_STEPS = 48 };

// The board defines these. The power fails in the step that takes the count from 1 to 0.
uint32_t *steps_until_power_cut(void);
_Noreturn void cut_power(void);
