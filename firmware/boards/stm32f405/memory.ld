/* 1 MiB of flash. Sectors 0 to 5 hold the code, and three sectors of 128 KiB each slot. */
MEMORY {
    CODE (rx) : ORIGIN = 0x08000000, LENGTH = 256K
    SLOTS (r) : ORIGIN = 0x08040000, LENGTH = 768K
    RAM (rw)  : ORIGIN = 0x20000000, LENGTH = 128K
}
