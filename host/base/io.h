// Files by descriptor, for reading at offsets without the memory that mapping them would take.
#pragma once

#include "host/base/error.h"

#include <stdint.h>

// Reads exactly `size` bytes. `name` is for the message.
bool qed_read_at(int descriptor, const char *name, void *data, size_t size, uint64_t offset,
                 GError **error);
