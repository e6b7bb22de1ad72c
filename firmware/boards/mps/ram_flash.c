// The MPS boards keep the slots in RAM, which is made to behave as flash does.
#include "firmware/core/board.h"

#include <string.h>

void qed_board_erase(const qed_slot *slot)
{
    memset((void *)slot, QED_ERASED, sizeof *slot);
}

void qed_board_program(const void *place, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)place)[i] &= ((const uint8_t *)bytes)[i];
}
