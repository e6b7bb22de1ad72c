// While the flash is busy the processor stands still, since its code is there too: up to two
// seconds for a sector. The links send again what the UARTs miss meanwhile.
#include "firmware/boards/cortex-m/hardware.h"

#define FLASH(offset) QED_REGISTER(0x40023C00 + (offset))

enum { KEYR = 0x04, SR = 0x0C, CR = 0x10 };
enum { ERRORS = 0xF3, BUSY = 1 << 16 };
enum { PROGRAM = 1 << 0, ERASE = 1 << 1, SECTOR_SHIFT = 3, BY_WORDS = 2 << 8, START = 1 << 16 };
enum { FIRST_SECTOR = 5, SECTORS_A_SLOT = QED_SLOT_BYTES / (128 * 1024) };

static void unlock(void)
{
    FLASH(KEYR) = 0x45670123;
    FLASH(KEYR) = 0xCDEF89AB;
    FLASH(SR) = ERRORS;
}

static void lock(void)
{
    FLASH(CR) = 1U << 31;
}

static void finish(void)
{
    __asm__ volatile("dsb" ::: "memory");
    while (FLASH(SR) & BUSY)
        continue;
    qed_board_feed_watchdog();
}

void qed_board_erase(const qed_slot *slot)
{
    const unsigned first = FIRST_SECTOR + (slot - qed_board_storage()->slots) * SECTORS_A_SLOT;
    unlock();
    for (unsigned sector = first; sector < first + SECTORS_A_SLOT; sector++) {
        FLASH(CR) = ERASE | BY_WORDS | sector << SECTOR_SHIFT;
        FLASH(CR) |= START;
        finish();
    }
    lock();
}

void qed_board_program(const void *place, const void *bytes, size_t size)
{
    unlock();
    FLASH(CR) = PROGRAM;
    for (size_t i = 0; i < size; i++) {
        ((volatile uint8_t *)place)[i] = ((const uint8_t *)bytes)[i];
        finish();
    }
    lock();
}
