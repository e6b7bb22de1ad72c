// The key with which a chip's owner signs its models: Ed25519, in PEM.
#pragma once

#include "firmware/core/storage.h"
#include "host/base/error.h"

typedef struct qed_owner qed_owner;

// Writes a new key to `path`, which may not exist.
bool qed_make_owner_key(const char *path, GError **error);
qed_owner *qed_owner_read(const char *path, GError **error);
void qed_owner_free(qed_owner *owner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_owner, qed_owner_free)

bool qed_owner_seal(const qed_owner *owner, GBytes *image, uint32_t generation, qed_seal *seal,
                    GError **error);
// The flash of a new chip: the owner's public key, and the image in the first slot.
qed_chip_storage *qed_owner_provision(const qed_owner *owner, GBytes *image, GError **error);
