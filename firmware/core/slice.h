#pragma once

#include <stddef.h>
#include <stdint.h>

// Every string and packed list of a message is one of these. Decoding copies nothing.
typedef struct {
    const uint8_t *bytes;
    size_t size;
} qed_slice;
