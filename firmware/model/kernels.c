// The kernels for processors without Helium.
#include "firmware/model/kernels.h"

#include "firmware/model/maths.h"

#ifndef QED_HAS_HELIUM

#ifdef __ARM_FEATURE_SIMD32
#include <arm_acle.h>

// Four bytes as two pairs of 16 bits, which is what SMLAD multiplies.
typedef struct {
    int32_t even, odd;
} quad;

static inline quad load_quad(const int8_t *bytes)
{
    int32_t word, odd;
    __builtin_memcpy(&word, bytes, sizeof word);
    __asm__("sxtb16 %0, %1, ror #8"
            : "=r"(odd)
            : "r"(word)); // GCC would rotate in a step of its own
    return (quad){__sxtb16(word), odd};
}

static inline void add_block(const int8_t *weights, const int8_t *x, int32_t *sums)
{
#pragma GCC unroll 4
    for (int i = 0; i < QED_BLOCK_INPUTS; i += 4) {
        const quad in = load_quad(x + i);
#pragma GCC unroll 4
        for (int output = 0; output < QED_BLOCK_OUTPUTS; output++) {
            const quad w = load_quad(weights + output * QED_BLOCK_INPUTS + i);
            sums[output] = __smlad(w.odd, in.odd, __smlad(w.even, in.even, sums[output]));
            __asm__ volatile(""
                             : "+r"(sums[output])
                             :
                             : "memory"); // loading ahead spills registers
        }
    }
}

#else

static inline void add_block(const int8_t *weights, const int8_t *x, int32_t *sums)
{
    for (int output = 0; output < QED_BLOCK_OUTPUTS; output++, weights += QED_BLOCK_INPUTS)
        for (int i = 0; i < QED_BLOCK_INPUTS; i++)
            sums[output] += weights[i] * x[i];
}

#endif

void qed_chip_multiply(const qed_chip_layer *layer, const int8_t *x, float scale,
                       const float *addends, float *out)
{
    const int8_t *weights = layer->codes, *const end = x + layer->inputs;
    const float *scales = layer->scales;
    for (const float *last = out + layer->outputs; out < last;) {
        int32_t sums[QED_BLOCK_OUTPUTS] = {0};
        for (const int8_t *run = x; run < end; run += QED_BLOCK_INPUTS, weights += QED_BLOCK_BYTES)
            add_block(weights, run, sums);
#pragma GCC unroll 4
        for (int i = 0; i < QED_BLOCK_OUTPUTS; i++)
            *out++ = (float)sums[i] * (*scales++ * scale) + *addends++;
    }
}

float qed_chip_largest(const float *x, int count)
{
    float largest = QED_LEAST_MAGNITUDE;
    for (int i = 0; i < qed_pad(count, QED_RUN); i++) {
        const float magnitude = __builtin_fabsf(x[i]);
        largest = magnitude > largest ? magnitude : largest;
    }
    return largest;
}

void qed_chip_round(const float *x, int count, float factor, int8_t *codes)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        codes[i] = (int8_t)(qed_chip_float){x[i] * factor + QED_ROUNDER}.bits;
}

void qed_chip_relu(float *x, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        x[i] = x[i] > 0 ? x[i] : 0;
}

void qed_chip_sigmoid(float *x, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        x[i] = 1 / (1 + qed_chip_exp(-x[i]));
}

void qed_chip_add_codes(float *sums, const int8_t *codes, float scale, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        sums[i] += (float)codes[i] * scale;
}

void qed_chip_add(float *sums, const float *x, float scale, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        sums[i] += x[i] * scale;
}

#endif
