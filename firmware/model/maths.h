// Functions of floats, made of the operations that IEEE 754 rounds in only one way. Unlike those of
// a libm, they give the same bits everywhere. They are good to about six digits.
#pragma once

#include <float.h>
#include <stdint.h>

_Static_assert(FLT_EVAL_METHOD == 0, "floats must be rounded after each operation");

typedef union {
    float value;
    uint32_t bits;
} qed_chip_float;

// Adding this leaves a small float's nearest whole number in the low bits. Unlike a cast, that is
// defined for any float, so no weights can make a result undefined.
#define QED_ROUNDER 0x1.8p23F

// Beyond it, the exponential stays as it is. That keeps all sums clear of denormal numbers, which
// Helium takes for zero.
#define QED_EXP_LIMIT 30.0F
#define QED_LOG2_E 1.44269504F

// 2^x from -0.5 to 0.5 is 1 + x * (first + x * (second + ...)).
enum { QED_EXP2_TERMS = 5, QED_FRACTION_BITS = 23 };
static const float qed_exp2_terms[QED_EXP2_TERMS] = {0.693147182F, 0.240221068F, 0.0555035695F,
                                                     0.00967603177F, 0.00133908633F};

static inline float qed_chip_exp(float x)
{
    x = x < QED_EXP_LIMIT ? x : QED_EXP_LIMIT;
    x = (x > -QED_EXP_LIMIT ? x : -QED_EXP_LIMIT) * QED_LOG2_E;
    const qed_chip_float whole = {x + QED_ROUNDER};
    const float rest = x - (whole.value - QED_ROUNDER), *c = qed_exp2_terms;
    qed_chip_float power = {
        ((((c[4] * rest + c[3]) * rest + c[2]) * rest + c[1]) * rest + c[0]) * rest + 1};
    power.bits += whole.bits << QED_FRACTION_BITS;
    return power.value;
}

// These two are for x > 0.
float qed_chip_log2(float x);
float qed_chip_inverse_root(float x);
