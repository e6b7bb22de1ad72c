// Gets content into the cache. A blob has its final name only once it matches its checksum.
#pragma once

#include "host/hub/remote.h"

// Whether `path` can be read and has `hash`, a SHA-256 or git's SHA-1.
bool qed_hub_matches(const char *path, const char *hash);

// Downloads a described file unless its blob is there and sound. Processes take turns at it.
bool qed_hub_fetch_blob(const qed_hub_file *file, GError **error);
