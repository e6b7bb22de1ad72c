#include "device/ops/reference.h"
#include "device/ops/rows.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/masks.h"
#include "tests/support/twin.h"

#include <math.h>
#include <string.h>

static qed_extent extent_of(const qed_backend *backend, qed_trial_shape shape)
{
    return (qed_extent){backend->device, shape.rows, shape.width};
}

static twin *random_matrix(qed_extent extent, unsigned seed)
{
    return random_twin(extent.device, (size_t)extent.rows * extent.width, seed);
}

// What dropout makes of ones.
static twin *mask_of(qed_extent extent, qed_dropout dropout)
{
    const size_t count = (size_t)extent.rows * extent.width;
    float *ones = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        ones[i] = 1;
    twin *mask = twin_of(extent.device, count, ones);
    qed_apply_dropout(extent, dropout, mask->buffer, NULL, mask->buffer);
    twin_fetch(mask);
    return mask;
}

static double masked_sum_error(qed_extent extent, qed_dropout dropout, const float *mask)
{
    g_autoptr(twin) x = random_matrix(extent, 1);
    g_autoptr(twin) residual = random_matrix(extent, 2);
    g_autoptr(twin) out = random_matrix(extent, 3);
    qed_apply_dropout(extent, dropout, x->buffer, residual->buffer, out->buffer);
    for (size_t i = 0; i < out->count; i++)
        out->host[i] = x->host[i] * (mask ? mask[i] : 1) + residual->host[i];
    return twin_error(out);
}

// The mask must be the same every time, and unrelated from row to row, column to column and site
// to site.
double trial_dropout(qed_backend *backend, qed_trial_shape shape)
{
    const float rate = 0.3F;
    const qed_extent extent = extent_of(backend, shape);
    g_autoptr(qed_buffer) seeds = consecutive_seeds(extent.device, shape.rows);
    g_autoptr(twin) mask = mask_of(extent, (qed_dropout){seeds, 1, rate});
    g_autoptr(twin) elsewhere = mask_of(extent, (qed_dropout){seeds, 2, rate});
    const float *m = mask->host;
    if (!is_dropout_mask(m, mask->count, rate) ||
        !are_independent(m, elsewhere->host, mask->count, rate) ||
        !are_independent(m, m + 1, mask->count - 1, rate) ||
        !are_independent(m, m + 16, mask->count - 16, rate) ||
        !are_independent(m, m + shape.width, mask->count - shape.width, rate))
        return INFINITY;
    return masked_sum_error(extent, (qed_dropout){seeds, 1, rate}, m) +
           masked_sum_error(extent, (qed_dropout){seeds, 1, 0}, NULL);
}

// On inputs from -12 to 12.
double trial_gelu_slope(qed_backend *backend, qed_trial_shape shape)
{
    const qed_extent extent = extent_of(backend, shape);
    g_autoptr(twin) out = random_matrix(extent, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(twin) x =
        twin_of(extent.device, out->count, qed_random_floats(random, out->count, 0, 12));
    qed_gelu_and_slope(extent, x->buffer, out->buffer);
    for (size_t i = 0; i < x->count; i++) {
        const double z = x->host[i], phi = (1 + erf(z / G_SQRT2)) / 2;
        out->host[i] = (float)(z * phi);
        x->host[i] = (float)(phi + z * exp(-z * z / 2) / sqrt(2 * G_PI));
    }
    return twin_error(out) + twin_error(x);
}

double trial_multiply(qed_backend *backend, qed_trial_shape shape)
{
    const qed_extent extent = extent_of(backend, shape);
    g_autoptr(twin) x = random_matrix(extent, 1);
    g_autoptr(twin) factors = random_matrix(extent, 2);
    qed_multiply(extent, x->buffer, factors->buffer);
    for (size_t i = 0; i < x->count; i++)
        x->host[i] *= factors->host[i];
    return twin_error(x);
}

// With the shift, and then without.
double trial_scale_columns(qed_backend *backend, qed_trial_shape shape)
{
    const qed_extent extent = extent_of(backend, shape);
    g_autoptr(twin) x = random_matrix(extent, 1);
    g_autoptr(twin) affine = random_twin(extent.device, 2 * (size_t)shape.width, 2);
    qed_scale_columns(extent, x->buffer, affine->buffer, true);
    qed_scale_columns(extent, x->buffer, affine->buffer, false);
    for (size_t i = 0; i < x->count; i++) {
        const float *gain = affine->host + i % shape.width;
        x->host[i] = (x->host[i] * *gain + gain[shape.width]) * *gain;
    }
    return twin_error(x);
}

// The gradient passes only where y is above zero, so some of y is zero itself.
double trial_relu_backward(qed_backend *backend, qed_trial_shape shape)
{
    const qed_extent extent = extent_of(backend, shape);
    g_autoptr(twin) d = random_matrix(extent, 1);
    g_autoptr(twin) x = random_matrix(extent, 2);
    float *outputs = g_new(float, x->count);
    for (size_t i = 0; i < x->count; i++)
        outputs[i] = fmaxf(x->host[i], 0);
    g_autoptr(twin) y = twin_of(extent.device, x->count, outputs);
    qed_relu_backward(extent, shape.outputs, y->buffer, d->buffer);
    for (size_t i = 0; i < d->count; i++)
        if ((int)(i % shape.width) < shape.outputs && x->host[i] <= 0)
            d->host[i] = 0;
    return twin_error(d);
}

static double column_sums_error(qed_extent extent, int columns)
{
    g_autoptr(twin) x = random_matrix(extent, 1);
    g_autoptr(twin) sums = random_twin(extent.device, 3 * (size_t)extent.width, 2);
    if (columns == extent.width)
        qed_add_column_sums(extent, x->buffer, sums->buffer, extent.width);
    else
        qed_add_first_column_sums(extent, columns, x->buffer, sums->buffer, extent.width);
    for (size_t i = 0; i < x->count; i++)
        if ((int)(i % extent.width) < columns)
            sums->host[extent.width + i % extent.width] += x->host[i];
    return twin_error(sums);
}

double trial_column_sums(qed_backend *backend, qed_trial_shape shape)
{
    return column_sums_error(extent_of(backend, shape), shape.width);
}

double trial_first_column_sums(qed_backend *backend, qed_trial_shape shape)
{
    return column_sums_error(extent_of(backend, shape), shape.outputs);
}

// Each row ends in `padding` zeros.
static twin *padded_rows(qed_extent extent, int padding, unsigned seed)
{
    g_autoptr(twin) full = random_matrix(extent, seed);
    for (size_t end = extent.width; end <= full->count; end += extent.width)
        memset(full->host + end - padding, 0, sizeof(float) * padding);
    return twin_of(extent.device, full->count, g_steal_pointer(&full->host));
}

double trial_padded_norm(qed_backend *backend, qed_trial_shape shape)
{
    const qed_extent extent = extent_of(backend, shape);
    const int padding = shape.outputs, counted = shape.width - padding;
    g_autoptr(twin) x = padded_rows(extent, padding, 1);
    g_autoptr(twin) affine = padded_rows((qed_extent){extent.device, 2, extent.width}, padding, 2);
    const qed_norm norm = {backend, extent.width, 0.1F, affine->buffer, padding};
    qed_layer_norm(&norm, x->buffer, extent.rows, (qed_mix){0}, (qed_operand){0});
    memmove(affine->host + counted, affine->host + extent.width, sizeof(float) * counted);
    for (size_t at = 0; at < x->count; at += extent.width)
        qed_reference_layer_norm(x->host + at, affine->host, norm.epsilon, 1, counted);
    return twin_error(x);
}

// One row, through the whole Jacobian. x becomes the terms of the gain's gradient.
static void reference_norm_backward(const qed_norm *norm, const float *gain, float *x,
                                    const float *d, float *d_x)
{
    const int width = norm->width - norm->padding;
    double mean = 0, variance = norm->epsilon;
    for (int i = 0; i < width; i++)
        mean += (double)x[i] / width;
    for (int i = 0; i < width; i++)
        variance += (x[i] - mean) * (x[i] - mean) / width;
    for (int i = 0; i < width; i++)
        x[i] = (float)((x[i] - mean) / sqrt(variance));
    for (int in = 0; in < width; in++) {
        double sum = 0;
        for (int out = 0; out < width; out++)
            sum += d[out] * gain[out] * ((in == out) - (1.0 + x[in] * x[out]) / width);
        d_x[in] = (float)(sum / sqrt(variance));
    }
    for (int i = 0; i < width; i++)
        x[i] *= d[i];
}

static double norm_backward_error(qed_backend *backend, qed_extent extent, int padding,
                                  float mix_weight)
{
    g_autoptr(twin) x = padded_rows(extent, padding, 1);
    g_autoptr(twin) d = padded_rows(extent, padding, 2);
    g_autoptr(twin) d_mix = padded_rows(extent, padding, 3);
    g_autoptr(twin) d_x = random_matrix(extent, 4);
    g_autoptr(twin) affine = padded_rows((qed_extent){extent.device, 2, extent.width}, padding, 5);
    const qed_norm norm = {backend, extent.width, 0.1F, affine->buffer, padding};
    qed_layer_norm_backward(&norm, x->buffer, extent.rows, d->buffer,
                            (qed_mix){mix_weight != 0 ? d_mix->buffer : NULL, mix_weight},
                            d_x->buffer);
    if (padding > 0) // whose gradient may be anything
        twin_fetch(d_x);
    for (size_t i = 0; i < d->count; i++)
        d->host[i] += mix_weight * d_mix->host[i];
    for (size_t at = 0; at < d->count; at += extent.width)
        reference_norm_backward(&norm, affine->host, x->host + at, d->host + at, d_x->host + at);
    return twin_error(x) + twin_error(d) + twin_error(d_x);
}

double trial_norm_backward(qed_backend *backend, qed_trial_shape shape)
{
    const qed_extent extent = extent_of(backend, shape);
    return norm_backward_error(backend, extent, shape.outputs, 0) +
           norm_backward_error(backend, extent, shape.outputs, 0.25F);
}
