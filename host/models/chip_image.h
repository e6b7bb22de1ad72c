// Chip images as files, and as models for the host to score with.
#pragma once

#include "firmware/model/model.h"
#include "host/models/model.h"

// The image of a model's folder that has no manifest.
#define QED_CHIP_IMAGE_FILE "model.chip"

// Whether the file begins as an image does.
bool qed_is_chip_image(const char *path);

// Returns the bytes of an image that is sound and passes its self-test.
GBytes *qed_chip_image_read(const char *path, GError **error);
// Of such bytes.
qed_chip_model qed_chip_image_open(GBytes *image);

// A model whose one member has the image for its weights, not yet opened.
qed_model *qed_chip_image_describe(const char *path, GError **error);
