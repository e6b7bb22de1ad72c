// What a file's name says about its format.
#pragma once

#include <stdbool.h>

// `extensions` ends with NULL; each has its dot. Letter case does not matter.
bool qed_has_extension(const char *path, const char *const *extensions);

// Whether the name promises some well-known format. Such a file is never taken for another one.
bool qed_extension_names_format(const char *path);
