// The messages of proto/ as bytes.
#pragma once

#include "proto/chip.pb.h"

// `message` must be zeros, and then points into `bytes`. If this fails, it holds the fields before
// the fault.
bool qed_decode(const pb_msgdesc_t *type, void *message, qed_slice bytes);
// Returns the size, or 0 if it does not fit.
size_t qed_encode(const pb_msgdesc_t *type, const void *message, uint8_t *bytes, size_t capacity);

qed_slice qed_slice_of(const char *text);
