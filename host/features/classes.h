// Word classes from plain text, in the place of parts of speech: words that keep the same company
// share a class. This is the predictive exchange of Uszkoreit and Brants (2008), with the
// neighbours on both sides.
#pragma once

#include <glib.h>
#include <stdint.h>

// `text` is an array of uint16_t words below `words`, numbered by falling frequency. Returns a new
// array with the class of each.
uint16_t *qed_learn_classes(const GArray *text, int words, int classes);
