// Plain C for the operations that differ by precision and instruction set. The self-check and the
// tests hold the kernels to these.
#pragma once

#include <stddef.h>

// y[rows][n] = x[rows][k] * weights[n][k]' + bias
void qed_reference_linear(const float *x, const float *weights, const float *bias, float *y,
                          int rows, int n, int k);

void qed_reference_gelu(float *x, size_t count);

// In place; `affine` is gain[width], then bias[width].
void qed_reference_layer_norm(float *x, const float *affine, float epsilon, int rows, int width);

// One sequence: out[length][width] from qkv[length][3 * width].
void qed_reference_attention(const float *qkv, float *out, int length, int width, int head_width);

// One step of a GRU on `state`. Both kinds of terms are [reset, update, candidate][stride].
void qed_reference_gru_step(const float *input_terms, const float *state_terms, float *state,
                            int units, int stride);

// The root mean square of the difference, as a share of that of `expected`. NaN if either has one.
double qed_relative_error(const float *actual, const float *expected, size_t count);
