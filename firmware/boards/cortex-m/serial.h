// Buffers between the core and the UARTs' interrupts.
#pragma once

#include <stdint.h>

// Sleeps until the next interrupt, unless a UART has had one since the last call.
void qed_serial_sleep(void);
uint32_t qed_serial_bytes_lost(void);
