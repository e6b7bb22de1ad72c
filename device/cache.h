// A folder of results that are slow to make and safe to lose: compiled programs, packed weights.
// An entry that is damaged or cannot be written only costs the time to make it again.
#pragma once

#include <glib.h>
#include <stdbool.h>

// `key` says everything that the entry depends on. With a NULL `folder` nothing is kept.
// Returns the entry mapped from disk, page-aligned and read-only, or NULL.
GBytes *qed_cache_load(const char *folder, const char *kind, const char *key);
void qed_cache_store(const char *folder, const char *kind, const char *key, const void *data,
                     size_t size);
