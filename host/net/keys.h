// CURVE keys, in the 40 characters of ZeroMQ's Z85. A file of secrets is one line, "secret KEY". A
// file of public keys has a key on each line, and whatever follows it is a comment.
#pragma once

#include "host/base/error.h"

typedef struct {
    char text[41]; // empty if there is none
} qed_key;

typedef struct {
    qed_key secret, public; // one's own
    qed_key peer;           // the public key of whom one connects to
} qed_keys;

// Writes PREFIX.key and PREFIX.pub. Neither may exist.
bool qed_make_keys(const char *prefix, GError **error);

// For its owner alone. It may not exist.
bool qed_write_secret_file(const char *path, const char *text, GError **error);
// Refuses a file that every user can read.
char *qed_read_secret_file(const char *path, GError **error);
// Either path may be NULL. They are the same for a daemon's own workers, which use its key.
bool qed_read_keys(const char *secret_path, const char *peer_path, qed_keys *keys, GError **error);
// Returns a set of strings.
GHashTable *qed_read_public_keys(const char *path, GError **error);

// Leaves `key` as it is unless `text` is one.
bool qed_parse_key(const char *text, qed_key *key);
