#include "device/random.h"

float *qed_random_floats(GRand *random, size_t count, float centre, float spread)
{
    float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = centre + (float)g_rand_double_range(random, -spread, spread);
    return values;
}
