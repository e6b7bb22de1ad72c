#pragma once

#include <stddef.h>
#include <stdint.h>

// The CRC-32 of zlib and Ethernet. The chip has no library for it.
static inline uint32_t qed_crc32(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320U : 0);
    }
    return ~crc;
}
