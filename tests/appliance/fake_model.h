// Stands in for firmware/model, with images small enough to send hundreds of times.
//
// Words are separated by blanks, and those that begin with 'x' are BAD, as are the gaps before
// those that begin with 'g'. The HTER is the image's. A source that begins with a digit has that
// many tenths of confidence, and any other is sure. A share is its own threshold, and an accuracy
// has twice its value for one.
#pragma once

#include "firmware/model/model.h"

#define FAKE_MAGIC "fake"

typedef struct {
    char magic[sizeof FAKE_MAGIC - 1];
    char name[QED_CHIP_NAME_BYTES];
    float hter;
    uint32_t fails_self_test;
    uint8_t padding[156];
} fake_image;
