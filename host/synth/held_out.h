// The sources of development sets, which must stay out of training data.
#pragma once

#include "host/base/error.h"

// The letters and digits of `text` in lower case, so that raw, tokenised and truecased forms of a
// sentence agree. A text without any is its own key.
char *qed_sentence_key(const char *text);

// Returns the set of the keys of all lines of the files. `paths` ends in NULL, or is NULL.
GHashTable *qed_read_held_out(const char *const *paths, const char *encoding, GError **error);

bool qed_is_held_out(GHashTable *keys, const char *source);
