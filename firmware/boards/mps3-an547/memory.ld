/* Code in the ITCM, data in the DTCM and the slots in the SRAM, at the STM32F405's sizes. */
MEMORY {
    CODE (rx)   : ORIGIN = 0x00000000, LENGTH = 128K
    STORAGE (r) : ORIGIN = 0x21000000, LENGTH = 896K
    RAM (rw)    : ORIGIN = 0x20000000, LENGTH = 128K
}
