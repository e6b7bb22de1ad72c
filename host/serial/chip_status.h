#pragma once

#include "host/base/json.h"
#include "proto/chip.pb-c.h"

// As `qed chip status --json` prints it.
json_t *qed_describe_chip(const Qed__ChipStatus *status);
