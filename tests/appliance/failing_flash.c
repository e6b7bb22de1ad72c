#include "tests/appliance/failing_flash.h"

#include "firmware/core/board.h"

#include <string.h>

enum { ERASE_BYTES = QED_SLOT_BYTES / ERASE_STEPS, HALF_THE_BITS = 0x55 };

static bool is_cut(void)
{
    uint32_t *steps = steps_until_power_cut();
    return *steps > 0 && --*steps == 0;
}

void qed_board_erase(const qed_slot *slot)
{
    for (size_t step = 0; step < ERASE_STEPS; step++) {
        uint8_t *part = (uint8_t *)slot + step * ERASE_BYTES;
        if (is_cut()) {
            for (size_t i = 0; i < ERASE_BYTES; i++)
                part[i] |= HALF_THE_BITS;
            cut_power();
        }
        memset(part, QED_ERASED, ERASE_BYTES);
    }
}

void qed_board_program(const void *place, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const bool cut = is_cut();
        ((uint8_t *)place)[i] &= ((const uint8_t *)bytes)[i] | (cut ? HALF_THE_BITS : 0);
        if (cut)
            cut_power();
    }
}
