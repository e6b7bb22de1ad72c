// The one step in which instruction sets differ: sum += the dot product of each pair of lanes.
// Drivers take new processors for older ones, so assembly is the way to their instructions; the
// host has checked that the processor has them.

#if defined(AVX512) && !defined(__AVX512BW__) || defined(AVX2) && !defined(__AVX2__)
#error "this driver does not compile for the processor's vector registers"
#endif

#ifdef INT8
typedef int16 sums;
typedef int8 half_sums;
#else
typedef float16 sums;
typedef float8 half_sums;
#endif

#ifdef AVX512
#define ASSEMBLE(instruction, sum, a, w)                                                           \
    __asm__(instruction " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(w))
#define PAIR_PRODUCTS(out, a, w) __asm__("vpmaddwd %2, %1, %0" : "=v"(out) : "v"(a), "v"(w))
#else
#define ASSEMBLE(instruction, sum, a, w)                                                           \
    __asm__(instruction " %2, %1, %0" : "+x"(sum) : "x"(a), "x"(w))
#define PAIR_PRODUCTS(out, a, w) __asm__("vpmaddwd %2, %1, %0" : "=x"(out) : "x"(a), "x"(w))
#endif

#if defined(INT8) && defined(AVX2)
INLINE half_sums dot_half(half_sums sum, uint8 a, uint8 w)
{
#ifdef HAS_VNNI
    ASSEMBLE("%{vex%} vpdpbusd", sum, a, w);
    return sum;
#else
    half_sums products;
    PAIR_PRODUCTS(products, a, w);
    return sum + products;
#endif
}
#endif

INLINE sums dot_lanes(sums sum, uint lane, uint16 w)
{
    const uint16 a = (uint16)(lane);
#if defined(F32)
    return as_float16(a) * as_float16(w) + sum;
#elif defined(BF16) && defined(HAS_BF16)
    ASSEMBLE("vdpbf16ps", sum, a, w);
    return sum;
#elif defined(BF16)
    sum = as_float16(a & 0xffff0000) * as_float16(w & 0xffff0000) + sum;
    return as_float16(a << 16) * as_float16(w << 16) + sum;
#elif defined(AVX2)
    return (sums)(dot_half(sum.lo, (uint8)(lane), w.lo), dot_half(sum.hi, (uint8)(lane), w.hi));
#elif defined(HAS_VNNI)
    ASSEMBLE("vpdpbusd", sum, a, w);
    return sum;
#elif defined(AVX512)
    sums products;
    PAIR_PRODUCTS(products, a, w);
    return sum + products;
#else
    return sum + (as_int16(a) >> 16) * (as_int16(w) >> 16) +
           (as_int16(a << 16) >> 16) * (as_int16(w << 16) >> 16);
#endif
}
