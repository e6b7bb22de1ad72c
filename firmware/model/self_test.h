// The steps of qed_chip_self_test(), for whoever makes an image or compares two processors.
#pragma once

#include "firmware/model/model.h"

// It points into the image.
qed_chip_pair qed_chip_test_pair(const qed_chip_model *model);

// A hash of every bit that is set in a result.
uint32_t qed_chip_digest(const qed_chip_result *result);
