// For tests of the firmware's model code on the host.
#pragma once

#include "firmware/model/image.h"
#include "tests/support/support.h"

#define MICRO_IMAGE QED_SOURCE_DIR "/host/weights/qed-micro/model.chip"

// A new copy in just its own size, so that a sanitizer sees any read beyond it.
qed_image *read_image(const char *path);
qed_chip_model open_image(const qed_image *image);

qed_chip_status score_on_chip(const qed_chip_model *model, const char *src, const char *mt,
                              bool pretokenized, qed_chip_result *result);

// Up to `most` pieces of English and German, with all kinds of signs and blanks but no tab or line
// break. Every image describes its characters.
char *make_up_text(GRand *random, int most);
// The word so many times, with blanks between.
char *repeat_word(const char *word, int count);
