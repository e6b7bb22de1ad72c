/* The sizes are the STM32F405's. The slots lie in the PSRAM, which QEMU can keep in a file. */
MEMORY {
    CODE (rx)   : ORIGIN = 0x00000000, LENGTH = 128K
    STORAGE (r) : ORIGIN = 0x21000000, LENGTH = 896K
    RAM (rw)    : ORIGIN = 0x20000000, LENGTH = 128K
}
