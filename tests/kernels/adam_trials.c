#include "device/ops/adam.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/twin.h"

#include <math.h>

enum { STEPS = 3 };
static const float RATE = 0.5F, PENALTY = 0.1F;

// Algorithm 1 of Kingma and Ba (2014), for one value.
static float reference_step(float value, double gradient, double moments[2], int step)
{
    moments[0] = 0.9 * moments[0] + 0.1 * gradient;
    moments[1] = 0.999 * moments[1] + 0.001 * gradient * gradient;
    const double mean = moments[0] / (1 - pow(0.9, step));
    const double square = moments[1] / (1 - pow(0.999, step));
    return (float)(value - RATE * mean / (sqrt(square) + 1e-8));
}

static bool is_zero(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0)
            return false;
    return true;
}

// Every third vector is zero, a different one at each step, and so is half of each next one.
static twin *patchy_gradient(qed_device *device, size_t count, int step)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(step);
    float *values = qed_random_floats(random, count, 0.3F, 2);
    for (size_t i = 0; i < count; i++)
        if ((i / (QED_ADAM_STEP / 2) + 2 * (size_t)step) % 6 < 3)
            values[i] = 0;
    return twin_of(device, count, values);
}

// The first row bears the penalty.
static double adam_error(qed_device *device, qed_trial_shape shape, float scale, bool sparse)
{
    const size_t count = (size_t)shape.rows * shape.width;
    g_autoptr(twin) values = random_twin(device, count, 0);
    g_autoptr(qed_buffer) moments = qed_buffer_new(device, sizeof(float[2]) * count);
    g_autofree double *expected_moments = g_new0(double, 2 * count);
    for (int step = 1; step <= STEPS; step++) {
        g_autoptr(twin) gradient = patchy_gradient(device, count, step);
        const qed_adam adam = {values->buffer, gradient->buffer, moments, (int)count,
                               shape.width,    scale * PENALTY,  sparse};
        qed_adam_step(device, &adam, scale, RATE, step);
        for (size_t i = 0; i < count; i++) {
            if (sparse && is_zero(gradient->host + i - i % QED_ADAM_STEP, QED_ADAM_STEP))
                continue;
            const double pull = (int)i < adam.penalised ? adam.penalty * values->host[i] : 0;
            values->host[i] = reference_step(values->host[i], scale * gradient->host[i] + pull,
                                             expected_moments + 2 * i, step);
        }
        twin_fetch(gradient);
        if (!is_zero(gradient->host, count))
            return INFINITY;
    }
    return twin_error(values);
}

// Epsilon shows only beside a tiny gradient.
double trial_adam(qed_backend *backend, qed_trial_shape shape)
{
    return adam_error(backend->device, shape, 0.5F, false) +
           adam_error(backend->device, shape, 1e-8F, false);
}

double trial_sparse_adam(qed_backend *backend, qed_trial_shape shape)
{
    return adam_error(backend->device, shape, 0.5F, true);
}

double trial_gradient_norm(qed_backend *backend, qed_trial_shape shape)
{
    enum { OFFSET = 3 };
    qed_device *device = backend->device;
    g_autoptr(twin) gradient = random_twin(device, (size_t)shape.rows * shape.width, 1);
    g_autoptr(twin) partials = random_twin(device, OFFSET + QED_ADAM_PARTIALS, 2);
    const qed_adam adam = {.gradient = gradient->buffer, .count = (int)gradient->count};
    const int count = qed_adam_measure(device, &adam, partials->buffer, OFFSET);
    if (count > QED_ADAM_PARTIALS)
        return INFINITY;
    twin_fetch(partials);
    double actual = 0, expected = 0;
    for (int i = 0; i < count; i++)
        actual += partials->host[OFFSET + i];
    for (size_t i = 0; i < gradient->count; i++)
        expected += (double)gradient->host[i] * gradient->host[i];
    return fabs(actual / expected - 1);
}
