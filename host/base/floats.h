// The two 16-bit float formats of model files.
#pragma once

#include <math.h>
#include <stdint.h>

typedef union {
    float value;
    uint32_t bits;
} qed_float_bits;

static inline float qed_from_bf16(uint16_t x)
{
    return (qed_float_bits){.bits = (uint32_t)x << 16}.value;
}

static inline uint16_t qed_to_bf16(float x)
{
    const uint32_t bits = (qed_float_bits){x}.bits;
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// Moved into a float's fields, a half is 2^112 too small, denormals included.
static inline float qed_from_f16(uint16_t x)
{
    const uint32_t fields = (x & 0x7fffU) << 13;
    const float size = (x & 0x7c00) == 0x7c00 ? (qed_float_bits){.bits = fields | 0x7f800000}.value
                                              : (qed_float_bits){.bits = fields}.value * 0x1p112F;
    return (qed_float_bits){.bits = (qed_float_bits){size}.bits | (x & 0x8000U) << 16}.value;
}

// Rounds to nearest, and saturates. NaN stays NaN.
static inline uint16_t qed_to_f16(float x)
{
    if (isnan(x))
        return 0x7e00;
    const uint32_t bits = (qed_float_bits){fminf(fabsf(x), 65504) * 0x1p-112F}.bits;
    return (uint16_t)((signbit(x) ? 0x8000 : 0) | (bits + 0xfff + (bits >> 13 & 1)) >> 13);
}
