// The inner loops of a chip's network: in plain C, with the DSP instructions of a Cortex-M4, or
// with Helium. All give the same bits: whole numbers add up exactly in any order, and each float
// goes through the same operations.
#pragma once

#include <stdint.h>

#if defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE & 2 // with floats
#define QED_HAS_HELIUM
#endif

// Weights lie in blocks, one after the other as they are used: [group of outputs][run of inputs]
// [output][input].
enum { QED_BLOCK_OUTPUTS = 4, QED_BLOCK_INPUTS = 16, QED_BLOCK_BYTES = 64 };
enum { QED_LARGEST_CODE = 127 };

static inline int qed_pad(int count, int step)
{
    return (count + step - 1) / step * step;
}

// A weight is its code times its output's scale. Zeros pad both sizes to whole blocks.
typedef struct {
    const int8_t *codes;
    const float *scales, *biases;
    int outputs, inputs;
} qed_chip_layer;

static inline int qed_code_at(const qed_chip_layer *layer, int output, int input)
{
    const int within = output % QED_BLOCK_OUTPUTS, across = input % QED_BLOCK_INPUTS;
    return (output - within) * layer->inputs + (input - across) * QED_BLOCK_OUTPUTS +
           within * QED_BLOCK_INPUTS + across;
}

// out = weights * (x * scale) + addends, which are mostly the layer's biases and may be `out`.
void qed_chip_multiply(const qed_chip_layer *layer, const int8_t *x, float scale,
                       const float *addends, float *out);

// These work on runs of four, so their arrays need room for `count` padded to that.
enum { QED_RUN = 4 };

// Of magnitudes, and at least QED_LEAST_MAGNITUDE, so that one can divide by it.
#define QED_LEAST_MAGNITUDE 1e-10F
float qed_chip_largest(const float *x, int count);
// codes = x * factor, which must lie within QED_LARGEST_CODE.
void qed_chip_round(const float *x, int count, float factor, int8_t *codes);
void qed_chip_relu(float *x, int count);
// x = 1 / (1 + e^-x)
void qed_chip_sigmoid(float *x, int count);
// sums += x * scale
void qed_chip_add(float *sums, const float *x, float scale, int count);
void qed_chip_add_codes(float *sums, const int8_t *codes, float scale, int count);
