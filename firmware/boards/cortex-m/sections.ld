ENTRY(qed_reset)

/* Nothing else is in a segment, since a loader would fill it with zeros. */
PHDRS {
    code PT_LOAD;
    data PT_LOAD;
}

SECTIONS {
    .text : {
        KEEP(*(.vectors))
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(4);
    } >CODE :code
    .ARM.exidx : { *(.ARM.exidx*) } >CODE

    /* Lowest in RAM, so that an overflow cannot reach the data. */
    .stack (NOLOAD) : {
        qed_stack_start = .;
        . += 10K;
        qed_stack_end = .;
    } >RAM :NONE

    /* Start-up leaves this as it finds it, so it outlasts a reset. */
    .noinit (NOLOAD) : { *(.noinit) } >RAM

    .data : ALIGN(4) {
        qed_data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        qed_data_end = .;
    } >RAM AT >CODE :data
    qed_data_image = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(16) {
        qed_bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        qed_bss_end = .;
    } >RAM :NONE

    .slots (NOLOAD) : {
        qed_slots = .;
        . += 2 * 384K + 32; /* and the owner's key */
    } >STORAGE
}
