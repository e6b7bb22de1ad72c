#include "tests/support/masks.h"

#include <math.h>

qed_buffer *consecutive_seeds(qed_device *device, int rows)
{
    const size_t size = qed_padded_size(rows, 1);
    g_autofree uint32_t *seeds = g_malloc(size);
    for (uint32_t i = 0; i < size / sizeof *seeds; i++)
        seeds[i] = i;
    return qed_buffer_copy(device, seeds, size);
}

// Within four standard deviations.
static bool is_likely(double hits, double tries, double chance)
{
    return fabs(hits - tries * chance) <= 4 * sqrt(tries * chance * (1 - chance));
}

bool is_dropout_mask(const float *mask, size_t count, float rate)
{
    double dropped = 0;
    for (size_t i = 0; i < count; i++) {
        if (mask[i] != 0 && !(fabsf(mask[i] * (1 - rate) - 1) < 1e-5))
            return false;
        dropped += mask[i] == 0;
    }
    return is_likely(dropped, (double)count, rate);
}

bool are_independent(const float *mask, const float *other, size_t count, float rate)
{
    double both = 0;
    for (size_t i = 0; i < count; i++)
        both += mask[i] == 0 && other[i] == 0;
    return is_likely(both, (double)count, rate * rate);
}
