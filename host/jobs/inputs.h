// What tells one job's input from another's.
#pragma once

#include "host/base/json.h"
#include "host/formats/reader.h"

// Settings for a record: the SHA-256 of each file, and all that decides how they are read. Fails on
// a pipe, which could not be read again.
json_t *qed_describe_input(const qed_input *input, GError **error);

// A NULL `value` is left out.
void qed_put_setting(json_t *settings, const char *name, const char *value);
