#include "device/ops/reference.h"

#include <glib.h>
#include <math.h>

static double dot(const float *a, const float *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

void qed_reference_linear(const float *x, const float *weights, const float *bias, float *y,
                          int rows, int n, int k)
{
    for (size_t row = 0; row < (size_t)rows; row++)
        for (size_t column = 0; column < (size_t)n; column++)
            y[row * n + column] = (float)(dot(x + row * k, weights + column * k, k) + bias[column]);
}

void qed_reference_gelu(float *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        x[i] = (float)(x[i] * 0.5 * (1 + erf(x[i] / G_SQRT2)));
}

void qed_reference_layer_norm(float *x, const float *affine, float epsilon, int rows, int width)
{
    for (int row = 0; row < rows; row++, x += width) {
        double mean = 0, variance = 0;
        for (int i = 0; i < width; i++)
            mean += (double)x[i] / width;
        for (int i = 0; i < width; i++)
            variance += (x[i] - mean) * (x[i] - mean) / width;
        for (int i = 0; i < width; i++)
            x[i] =
                (float)((x[i] - mean) / sqrt(variance + epsilon) * affine[i] + affine[width + i]);
    }
}

// One query of one head. Successive keys, and values, are `stride` apart.
static void attend(const float *query, const float *keys, const float *values, size_t stride,
                   int length, int head_width, float *out)
{
    g_autofree double *weights = g_new(double, length);
    double highest = -INFINITY, total = 0;
    for (int i = 0; i < length; i++) {
        weights[i] = dot(query, keys + i * stride, head_width) / sqrt(head_width);
        highest = fmax(highest, weights[i]);
    }
    for (int i = 0; i < length; i++) {
        weights[i] = exp(weights[i] - highest);
        total += weights[i];
    }
    for (int d = 0; d < head_width; d++) {
        double sum = 0;
        for (int i = 0; i < length; i++)
            sum += weights[i] * values[i * stride + d];
        out[d] = (float)(sum / total);
    }
}

void qed_reference_attention(const float *qkv, float *out, int length, int width, int head_width)
{
    const size_t stride = 3 * (size_t)width;
    const float *keys = qkv + width, *values = keys + width;
    for (size_t row = 0; row < (size_t)length; row++)
        for (int at = 0; at < width; at += head_width)
            attend(qkv + row * stride + at, keys + at, values + at, stride, length, head_width,
                   out + row * width + at);
}

void qed_reference_gru_step(const float *input_terms, const float *state_terms, float *state,
                            int units, int stride)
{
    for (int r = 0; r < units; r++) {
        const int z = r + stride, c = z + stride;
        const double reset = 1 / (1 + exp(-(double)input_terms[r] - state_terms[r]));
        const double update = 1 / (1 + exp(-(double)input_terms[z] - state_terms[z]));
        const double candidate = tanh(input_terms[c] + reset * state_terms[c]);
        state[r] = (float)((1 - update) * candidate + update * state[r]);
    }
}

double qed_relative_error(const float *actual, const float *expected, size_t count)
{
    double squares = 0, errors = 0;
    for (size_t i = 0; i < count; i++) {
        const double difference = (double)actual[i] - expected[i];
        squares += (double)expected[i] * expected[i];
        errors += difference * difference;
    }
    return sqrt(errors / squares);
}
