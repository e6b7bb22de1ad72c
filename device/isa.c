#include "device/isa.h"

const qed_isa_traits *qed_isa_describe(qed_isa isa)
{
    static const qed_isa_traits traits[QED_ISA_COUNT] = {
        [QED_ISA_PORTABLE] = {"portable", "", 16, false},
        [QED_ISA_AVX2] = {"avx2", "-DAVX2", 16, false},
        [QED_ISA_AVX2_VNNI] = {"avx2-vnni", "-DAVX2 -DHAS_VNNI", 16, true},
        [QED_ISA_AVX512] = {"avx512", "-DAVX512", 64, false},
        [QED_ISA_AVX512_VNNI] = {"avx512-vnni", "-DAVX512 -DHAS_VNNI", 64, true},
        [QED_ISA_AVX512_BF16] = {"avx512-bf16", "-DAVX512 -DHAS_VNNI -DHAS_BF16", 64, true},
    };
    return &traits[isa];
}

#ifdef __x86_64__
#include <cpuid.h>

// Older compilers have no name for this feature.
static bool has_avx_vnni(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & 1U << 4);
}

bool qed_host_has_isa(qed_isa isa)
{
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni");
    const bool has[QED_ISA_COUNT] = {
        [QED_ISA_PORTABLE] = true,
        [QED_ISA_AVX2] = avx2,
        [QED_ISA_AVX2_VNNI] = avx2 && has_avx_vnni(),
        [QED_ISA_AVX512] = avx512,
        [QED_ISA_AVX512_VNNI] = vnni,
        [QED_ISA_AVX512_BF16] = vnni && __builtin_cpu_supports("avx512bf16"),
    };
    return has[isa];
}
#else
bool qed_host_has_isa(qed_isa isa)
{
    return isa == QED_ISA_PORTABLE;
}
#endif
