// Cryptographic hashes, as lower-case hexadecimal strings that the caller frees.
#pragma once

#include "host/base/error.h"

enum { QED_SHA1_DIGITS = 40, QED_SHA256_DIGITS = 64 };

char *qed_sha256(const void *bytes, size_t length);
char *qed_sha256_file(const char *path, GError **error);
// The name that git gives to the file's content.
char *qed_git_sha1_file(const char *path, GError **error);

// Whether `text` is exactly `digits` lower-case hexadecimal digits.
bool qed_is_digest(const char *text, size_t digits);
