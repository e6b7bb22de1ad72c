// For tests of dropout.
#pragma once

#include "device/ops/elements.h"

// Seeds for `rows` rows and their padding. They follow each other, which is hardest on a hash.
qed_buffer *consecutive_seeds(qed_device *device, int rows);

// Whether `count` factors are 0 at the given rate, as near as chance allows, and otherwise keep the
// mean.
bool is_dropout_mask(const float *mask, size_t count, float rate);
// Whether two masks drop the same places only as often as chance has it.
bool are_independent(const float *mask, const float *other, size_t count, float rate);
