#include "device/ops/gather.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/twin.h"

#include <string.h>

enum { SUMS_A_ROW = 2, MOST_TERMS = 3, SPACING = 16 };

// The sums land in falling order, with room between them. Some have no terms, some rows are in
// several, and the last row is in none.
static double gather_error(qed_device *device, qed_trial_shape shape, bool backward)
{
    const size_t sums = (size_t)SUMS_A_ROW * shape.rows, width = shape.outputs;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(twin) source = random_twin(device, (size_t)shape.rows * shape.width, 2);
    g_autoptr(twin) out = random_twin(device, sums * (width + SPACING), 3);
    g_auto(qed_gather) gather = qed_gather_new(shape.outputs, shape.width);
    for (size_t s = 0; s < sums; s++) {
        const size_t to = (sums - 1 - s) * (width + SPACING);
        qed_gather_begin(&gather, to);
        if (!backward)
            memset(out->host + to, 0, sizeof(float) * width);
        for (size_t t = 0; t < s % (MOST_TERMS + 1); t++) {
            const int row = g_rand_int_range(random, 0, shape.rows - 1);
            const float weight = (float)g_rand_double_range(random, -1, 1);
            float *sum = out->host + to, *term = source->host + (size_t)row * shape.width;
            qed_gather_add(&gather, row, weight);
            for (size_t i = 0; i < width; i++)
                (backward ? term : sum)[i] += weight * (backward ? sum : term)[i];
        }
    }
    if (backward)
        qed_gather_backward(device, &gather, out->buffer, shape.rows, source->buffer);
    else
        qed_gather_run(device, &gather, source->buffer, out->buffer);
    return twin_error(out) + twin_error(source);
}

double trial_gather(qed_backend *backend, qed_trial_shape shape)
{
    return gather_error(backend->device, shape, false);
}

double trial_gather_backward(qed_backend *backend, qed_trial_shape shape)
{
    return gather_error(backend->device, shape, true);
}
