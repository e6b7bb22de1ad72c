// From a CEQE model's tables and float weights to those of an image.
#pragma once

#include "firmware/model/image.h"
#include "host/models/model.h"

// The message of a refusal says how to train a model that will do.
bool qed_check_convertible(const qed_model *model, GError **error);

// Returns a new image with the pages that `header` lists. Its characters, calibration and self-test
// are still to be made. Fails if it is too large.
qed_image *qed_convert(const qed_model *model, const qed_image *header, GError **error);

// Makes the image give slope * HTER + offset.
void qed_rescale_hter(qed_image *image, float slope, float offset);
