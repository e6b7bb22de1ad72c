// The instruction sets that our matrix kernels have a version for.
#pragma once

#include <stdbool.h>

// Slowest first. Each later one is tried before the earlier ones.
typedef enum {
    QED_ISA_PORTABLE, // plain vector types: any OpenCL 1.2 device
    QED_ISA_AVX2,
    QED_ISA_AVX2_VNNI,
    QED_ISA_AVX512,
    QED_ISA_AVX512_VNNI,
    QED_ISA_AVX512_BF16,
    QED_ISA_COUNT
} qed_isa;

typedef struct {
    const char *name;
    const char *defines; // tells the kernels which instructions they may use
    int strip;           // columns of packed weights that one register tile covers
    bool has_byte_dot;
} qed_isa_traits;

const qed_isa_traits *qed_isa_describe(qed_isa isa);

// Asks the processor, since OpenCL drivers take new processors for older ones.
bool qed_host_has_isa(qed_isa isa);
