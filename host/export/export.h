// Makes a chip image of a CEQE model. docs/chip-models.md has the steps.
#pragma once

#include "firmware/model/image.h"
#include "host/base/observer.h"
#include "host/scoring/compute.h"

typedef struct {
    const char *model, *output;
    const char *dev;        // the prefix of a set with HTERs
    const char *host_model; // to which the chip will offload
    qed_compute compute;    // for that one
    const qed_observer *observer;
} qed_chip_export;

// On success, `made` has the header of the image that was written.
bool qed_export_chip(const qed_chip_export *job, qed_image *made, GError **error);
