#include "firmware/boards/mps/peripherals.h"

const qed_peripherals qed_mps = {
    .uarts = {[QED_CLIENT_LINE] = {0x49303000, 33, 34}, [QED_HOST_LINE] = {0x49304000, 35, 36}},
    .leds = 0x49302000,
    .gpio = 0x41100000,
    .watchdog = 0x5802E000, // the one on the slow clock
    .watchdog_hertz = 32768,
};
