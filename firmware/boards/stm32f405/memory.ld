/* 1 MiB of flash. Sectors 0 to 4 hold the code, three of 128 KiB each slot, and the last the key. */
MEMORY {
    CODE (rx)   : ORIGIN = 0x08000000, LENGTH = 128K
    STORAGE (r) : ORIGIN = 0x08020000, LENGTH = 896K
    RAM (rw)    : ORIGIN = 0x20000000, LENGTH = 128K
}
