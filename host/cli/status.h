#pragma once

#include "host/base/json.h"

void qed_print_json(const json_t *status);
// One of a daemon's chips, or the status of a chip that was asked directly.
void qed_print_chip(const json_t *chip);
