// What an image learns from a labelled set and from the host's model: the scale of its HTER, its
// confidence, and what offloading gains.
#pragma once

#include "host/export/export.h"

// Returns the set's first few thousand pairs, as qed_example.
GArray *qed_read_calibration_set(const char *prefix, GError **error);

bool qed_calibrate_image(const qed_chip_export *job, const GArray *examples, qed_image *image,
                         GError **error);
