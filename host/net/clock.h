// A clock for time-outs. It skips the time in which its own process stood still, so that one which
// was suspended or starved does not take all its peers for dead.
#pragma once

#include <glib.h>

typedef struct {
    gint64 now, real; // in microseconds
} qed_clock;

// Must be called at least every `longest_step` microseconds to keep time.
static inline gint64 qed_clock_advance(qed_clock *clock, gint64 longest_step)
{
    const gint64 real = g_get_monotonic_time();
    clock->now += MIN(real - clock->real, longest_step);
    clock->real = real;
    return clock->now;
}
