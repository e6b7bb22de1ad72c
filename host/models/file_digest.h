#pragma once

#include "host/base/error.h"

// A file's SHA-256. It is computed once, and again only when the file has been touched.
char *qed_file_digest(const char *path, GError **error);
