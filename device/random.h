#pragma once

#include <glib.h>

// `count` numbers spread evenly over centre +- spread.
float *qed_random_floats(GRand *random, size_t count, float centre, float spread);
