#include "tests/kernels/head_trials.h"

#include "device/ops/dense.h"
#include "device/ops/reference.h"
#include "tests/support/open_device.h"
#include "tests/support/products.h"
#include "tests/support/twin.h"

#include <math.h>

static double error_of(qed_device *device, qed_buffer *result, const float *expected, size_t count)
{
    g_autofree float *actual = g_new(float, count);
    read_floats(device, result, actual, count);
    return qed_relative_error(actual, expected, count);
}

static void reference_mean(const float *x, size_t width, const int32_t range[2], float *mean)
{
    for (size_t i = 0; i < width; i++) {
        double sum = 0;
        for (int32_t row = range[0]; row < range[1]; row++)
            sum += x[row * width + i];
        mean[i] = (float)(sum / (range[1] - range[0]));
    }
}

double trial_pool(qed_backend *backend, qed_trial_shape shape)
{
    qed_device *device = backend->device;
    const int32_t ranges[][2] = {{0, 1}, {1, 1 + shape.rows}, {2 + shape.rows, 4 + shape.rows}};
    const size_t width = shape.width, inputs = (shape.rows + 4) * width;
    const size_t outputs = G_N_ELEMENTS(ranges) * width;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree float *x = qed_random_floats(random, inputs, 0.3F, 2);
    g_autofree float *expected = g_new(float, outputs);
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        reference_mean(x, width, ranges[i], expected + i * width);

    g_autoptr(qed_buffer) rows = qed_buffer_copy(device, x, sizeof *x * inputs);
    g_autoptr(qed_buffer) table = qed_buffer_copy(device, ranges, sizeof ranges);
    g_autoptr(qed_buffer) out = qed_buffer_copy(device, x, sizeof *x * outputs); // not zeros
    qed_pool(device, rows, shape.width, table, G_N_ELEMENTS(ranges), out);
    return error_of(device, out, expected, outputs);
}

static double dense_error(qed_device *device, qed_trial_shape shape, bool squash)
{
    qed_dense layer = {device, shape.outputs, shape.width, squash, NULL};
    const size_t count = qed_dense_parameter_count(&layer);
    const size_t inputs = (size_t)shape.rows * shape.width;
    const size_t outputs = (size_t)shape.rows * shape.outputs;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree float *weights = qed_random_floats(random, count, 0, 2 / sqrtf((float)shape.width));
    g_autofree float *x = qed_random_floats(random, inputs, 0.3F, 2);
    g_autofree float *expected = g_new(float, outputs);
    qed_reference_linear(x, weights, weights + count - shape.outputs, expected, shape.rows,
                         shape.outputs, shape.width);
    for (size_t i = 0; squash && i < outputs; i++)
        expected[i] = tanhf(expected[i]);

    g_autoptr(qed_buffer) parameters = qed_buffer_copy(device, weights, sizeof *x * count);
    g_autoptr(qed_buffer) rows = qed_buffer_copy(device, x, sizeof *x * inputs);
    g_autoptr(qed_buffer) out = qed_buffer_new(device, sizeof *x * outputs);
    layer.parameters = parameters;
    qed_dense_forward(&layer, rows, shape.rows, out);
    return error_of(device, out, expected, outputs);
}

double trial_dense(qed_backend *backend, qed_trial_shape shape)
{
    return dense_error(backend->device, shape, false);
}

double trial_dense_tanh(qed_backend *backend, qed_trial_shape shape)
{
    return dense_error(backend->device, shape, true);
}

double trial_pool_backward(qed_backend *backend, qed_trial_shape shape)
{
    qed_device *device = backend->device;
    const int32_t ranges[][2] = {{0, 1}, {1, 1 + shape.rows}, {2 + shape.rows, 4 + shape.rows}};
    const size_t width = shape.width;
    g_autoptr(twin) d_x = random_twin(device, (shape.rows + 4) * width, 1);
    g_autoptr(twin) d_out = random_twin(device, G_N_ELEMENTS(ranges) * width, 2);
    g_autoptr(qed_buffer) table = qed_buffer_copy(device, ranges, sizeof ranges);
    qed_pool_backward(device, d_x->buffer, shape.width, table, G_N_ELEMENTS(ranges), d_out->buffer);
    for (size_t i = 0; i < d_out->count; i++) {
        const int32_t *range = ranges[i / width];
        for (int32_t row = range[0]; row < range[1]; row++)
            d_x->host[row * width + i % width] += d_out->host[i] / (float)(range[1] - range[0]);
    }
    return twin_error(d_x);
}

static double dense_backward_error(qed_device *device, qed_trial_shape shape, bool squashed)
{
    const size_t rows = shape.rows, n = shape.outputs, k = shape.width;
    g_autoptr(twin) parameters = random_twin(device, n * (k + 1), 1);
    g_autoptr(twin) gradient = random_twin(device, parameters->count, 2);
    g_autoptr(twin) x = random_twin(device, rows * k, 3);
    g_autoptr(twin) dx = random_twin(device, rows * k, 4);
    g_autoptr(twin) dy = random_twin(device, rows * n, 5);
    const qed_dense layer = {device, shape.outputs, shape.width, false, parameters->buffer};
    qed_dense_backward_layer(&layer, x->buffer, dy->buffer, shape.rows, gradient->buffer);
    qed_dense_backward_input(&layer, x->buffer, squashed, dy->buffer, shape.rows, dx->buffer);

    add_product(transposed(dy->host, n), as_stored(x->host, k), n, rows, k, gradient->host);
    for (size_t i = 0; i < dy->count; i++)
        gradient->host[n * k + i % n] += dy->host[i];
    set_product(as_stored(dy->host, n), as_stored(parameters->host, k), rows, n, k, dx->host);
    for (size_t i = 0; squashed && i < dx->count; i++)
        dx->host[i] *= 1 - x->host[i] * x->host[i];
    return twin_error(gradient) + twin_error(dx);
}

double trial_dense_backward(qed_backend *backend, qed_trial_shape shape)
{
    return dense_backward_error(backend->device, shape, false) +
           dense_backward_error(backend->device, shape, true);
}
