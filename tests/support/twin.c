#include "tests/support/twin.h"

#include "device/ops/reference.h"
#include "device/random.h"
#include "tests/support/open_device.h"

twin *twin_of(qed_device *device, size_t count, float *values)
{
    twin *made = g_new(twin, 1);
    *made = (twin){device, count, values, qed_buffer_copy(device, values, sizeof *values * count)};
    return made;
}

twin *random_twin(qed_device *device, size_t count, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    return twin_of(device, count, qed_random_floats(random, count, 0.3F, 2));
}

twin *zero_twin(qed_device *device, size_t count)
{
    return twin_of(device, count, g_new0(float, count));
}

void twin_free(twin *old)
{
    qed_buffer_free(old->buffer);
    g_free(old->host);
    g_free(old);
}

double twin_error(const twin *of)
{
    g_autofree float *actual = g_new(float, of->count);
    read_floats(of->device, of->buffer, actual, of->count);
    return qed_relative_error(actual, of->host, of->count);
}

void twin_fetch(twin *of)
{
    read_floats(of->device, of->buffer, of->host, of->count);
}
