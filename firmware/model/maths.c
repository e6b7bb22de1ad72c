#include "firmware/model/maths.h"

enum { EXPONENT_BIAS = 127 };

// By the series of atanh, around the nearest power of two.
float qed_chip_log2(float x)
{
    const qed_chip_float given = {x}, scaled = {x * 1.41421356F};
    const int exponent = (int)(scaled.bits >> QED_FRACTION_BITS) - EXPONENT_BIAS;
    const qed_chip_float near_one = {.bits =
                                         given.bits - ((uint32_t)exponent << QED_FRACTION_BITS)};
    const float t = (near_one.value - 1) / (near_one.value + 1), square = t * t;
    return (float)exponent +
           2 * QED_LOG2_E * t * (1 + square * (1 / 3.0F + square * (1 / 5.0F + square / 7)));
}

float qed_chip_inverse_root(float x)
{
    return qed_chip_exp(qed_chip_log2(x) * (-0.5F / QED_LOG2_E));
}
