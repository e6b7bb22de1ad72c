// Assertions about whole commands and the files that they write.
#pragma once

#include "tests/support/support.h"

// The shell command succeeds and prints `out`.
void assert_prints(const char *command, const char *out);
// It ends with `status`, and `message` is part of its standard error.
void assert_exits(const char *command, int status, const char *message);
