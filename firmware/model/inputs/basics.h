// What the code that host and chip share needs in the place of GLib and libm.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QED_MIN(a, b) ((a) < (b) ? (a) : (b))
#define QED_MAX(a, b) ((a) > (b) ? (a) : (b))

enum { QED_SOURCE_SIDE, QED_TARGET_SIDE, QED_SIDES };

// Such as expf. Models on the host keep libm's, which they were trained with; images have their
// own.
typedef float qed_function(float x);

// From 0 to 1, even for NaN.
static inline float qed_within_unit(float x)
{
    return x > 0 ? QED_MIN(x, 1) : 0;
}

// Steps over a character of valid UTF-8.
static inline uint32_t qed_next_character(const char **text)
{
    const uint8_t first = (uint8_t) * (*text)++;
    if (first < 0x80)
        return first;
    int more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    uint32_t character = first & 0x3fU >> more;
    while (more-- > 0)
        character = character << 6 | (*(*text)++ & 0x3fU);
    return character;
}
