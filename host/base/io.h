// Small things to do with files that neither the C library nor GLib has a call for.
#pragma once

#include "host/base/error.h"

#include <stdint.h>

// Reads exactly `size` bytes. `name` is for the message.
bool qed_read_at(int descriptor, const char *name, void *data, size_t size, uint64_t offset,
                 GError **error);

// Removes a folder of plain files, as far as it can.
void qed_remove_files(const char *folder);
