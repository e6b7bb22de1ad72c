#include "firmware/boards/cortex-m/hardware.h"
#include "tests/appliance/failing_flash.h"

#include <string.h>

// The test writes this word into the storage's file.
uint32_t *steps_until_power_cut(void)
{
    return (uint32_t *)(qed_slots + sizeof(qed_chip_storage));
}

// With -no-reboot, a reset ends QEMU.
void cut_power(void)
{
    qed_on_fault();
}

static bool says(qed_chip_text text, const char *word)
{
    return text.size == strlen(word) && memcmp(text.bytes, word, text.size) == 0;
}

__typeof__(qed_chip_score) __real_qed_chip_score, __wrap_qed_chip_score;

// Each mishap happens once, so that the request succeeds when it is sent again.
qed_chip_status __wrap_qed_chip_score(const qed_chip_model *model, const qed_chip_pair *pair,
                                      qed_chip_work *work, qed_chip_result *result)
{
    const qed_ChipStatus_Reset last = qed_board_describe().last_reset;
    if (says(pair->src, "hang") && last != qed_ChipStatus_Reset_WATCHDOG) {
        qed_hold_interrupts();
        for (;;)
            __asm__ volatile("nop");
    }
    if (says(pair->src, "fault") && last != qed_ChipStatus_Reset_FAULT)
        __builtin_trap();
    return __real_qed_chip_score(model, pair, work, result);
}
