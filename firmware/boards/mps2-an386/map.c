#include "firmware/boards/mps/peripherals.h"

const qed_peripherals qed_mps = {
    .uarts = {[QED_CLIENT_LINE] = {0x40004000, 0, 1}, [QED_HOST_LINE] = {0x40005000, 2, 3}},
    .leds = 0x40028000,
    .gpio = 0x40010000,
    .watchdog = 0x40008000,
    .watchdog_hertz = QED_MEGAHERTZ * 1000000,
};
