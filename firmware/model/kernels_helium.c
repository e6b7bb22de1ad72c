// The kernels for Helium. No product is fused with a sum, since that would round differently.
#include "firmware/model/kernels.h"

#include "firmware/model/maths.h"

#ifdef QED_HAS_HELIUM
#include <arm_mve.h>

void qed_chip_multiply(const qed_chip_layer *layer, const int8_t *x, float scale,
                       const float *addends, float *out)
{
    const int8_t *weights = layer->codes, *const end = x + layer->inputs;
    const float *scales = layer->scales;
    for (const float *last = out + layer->outputs; out < last; out += QED_RUN) {
        int32_t sums[QED_BLOCK_OUTPUTS] = {0};
        for (const int8_t *run = x; run < end; run += QED_BLOCK_INPUTS) {
            const int8x16_t in = vldrbq_s8(run);
#pragma GCC unroll 4
            for (int i = 0; i < QED_BLOCK_OUTPUTS; i++, weights += QED_BLOCK_INPUTS)
                sums[i] = vmladavaq_s8(sums[i], vldrbq_s8(weights), in);
        }
        const int32x4_t whole = {sums[0], sums[1], sums[2], sums[3]};
        const float32x4_t product =
            vmulq_f32(vcvtq_f32_s32(whole), vmulq_n_f32(vldrwq_f32(scales), scale));
        vstrwq_f32(out, vaddq_f32(product, vldrwq_f32(addends)));
        scales += QED_RUN;
        addends += QED_RUN;
    }
}

float qed_chip_largest(const float *x, int count)
{
    float32x4_t largest = vdupq_n_f32(QED_LEAST_MAGNITUDE);
    for (const float *end = x + count; x < end; x += QED_RUN)
        largest = vmaxnmaq_f32(largest, vldrwq_f32(x));
    return vmaxnmvq_f32(0, largest);
}

void qed_chip_round(const float *x, int count, float factor, int8_t *codes)
{
    for (const float *end = x + count; x < end; x += QED_RUN, codes += QED_RUN) {
        const float32x4_t whole = vaddq_n_f32(vmulq_n_f32(vldrwq_f32(x), factor), QED_ROUNDER);
        vstrbq_s32(codes, vreinterpretq_s32_f32(whole));
    }
}

void qed_chip_relu(float *x, int count)
{
    const float32x4_t zero = vdupq_n_f32(0);
    for (const float *end = x + count; x < end; x += QED_RUN)
        vstrwq_f32(x, vmaxnmq_f32(vldrwq_f32(x), zero));
}

// The steps of qed_chip_exp().
static inline float32x4_t exponentials(float32x4_t x)
{
    x = vmaxnmq_f32(vminnmq_f32(x, vdupq_n_f32(QED_EXP_LIMIT)), vdupq_n_f32(-QED_EXP_LIMIT));
    x = vmulq_n_f32(x, QED_LOG2_E);
    const float32x4_t whole = vaddq_n_f32(x, QED_ROUNDER);
    const float32x4_t rest = vsubq_f32(x, vsubq_n_f32(whole, QED_ROUNDER));
    float32x4_t power = vmulq_n_f32(rest, qed_exp2_terms[QED_EXP2_TERMS - 1]);
#pragma GCC unroll 4
    for (int i = QED_EXP2_TERMS - 2; i >= 0; i--)
        power = vmulq_f32(vaddq_n_f32(power, qed_exp2_terms[i]), rest);
    const uint32x4_t exponent = vshlq_n_u32(vreinterpretq_u32_f32(whole), QED_FRACTION_BITS);
    return vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(vaddq_n_f32(power, 1)), exponent));
}

// Helium cannot divide.
void qed_chip_sigmoid(float *x, int count)
{
    for (const float *end = x + count; x < end; x += QED_RUN) {
        const float32x4_t sum = vaddq_n_f32(exponentials(vnegq_f32(vldrwq_f32(x))), 1);
#pragma GCC unroll 4
        for (int i = 0; i < QED_RUN; i++)
            x[i] = 1 / sum[i];
    }
}

void qed_chip_add_codes(float *sums, const int8_t *codes, float scale, int count)
{
    for (const float *end = sums + count; sums < end; sums += QED_RUN, codes += QED_RUN)
        vstrwq_f32(sums, vaddq_f32(vldrwq_f32(sums),
                                   vmulq_n_f32(vcvtq_f32_s32(vldrbq_s32(codes)), scale)));
}

void qed_chip_add(float *sums, const float *x, float scale, int count)
{
    for (const float *end = sums + count; sums < end; sums += QED_RUN, x += QED_RUN)
        vstrwq_f32(sums, vaddq_f32(vldrwq_f32(sums), vmulq_n_f32(vldrwq_f32(x), scale)));
}

#endif
