// Arm's MPS2 and MPS3 boards have the same peripherals, in other places.
#pragma once

#include "firmware/boards/cortex-m/hardware.h"

typedef struct {
    struct {
        uintptr_t registers;
        unsigned receive_interrupt, send_interrupt;
    } uarts[QED_LINES];
    uintptr_t leds, gpio, watchdog;
    uint32_t watchdog_hertz;
} qed_peripherals;

extern const qed_peripherals qed_mps;
