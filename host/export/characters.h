// The part of Unicode that an image takes along, so that a chip reads text as the host does.
#pragma once

#include "firmware/model/image.h"

#include <glib.h>

// Takes the pages of Latin letters and of common signs, and those that `examples` of qed_example
// often use.
void qed_choose_pages(const GArray *examples, qed_image *header);

// Fills the pages of a whole image in.
void qed_describe_characters(qed_image *image);
