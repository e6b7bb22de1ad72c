// A file that appears whole or not at all, even if the process is killed while writing it.
#pragma once

#include "host/base/error.h"

#include <stdio.h>

typedef struct qed_atomic_file qed_atomic_file;

// A device or pipe (/dev/null, /dev/stdout) is written directly; a symbolic link is followed.
qed_atomic_file *qed_atomic_file_open(const char *path, GError **error);
FILE *qed_atomic_file_stream(qed_atomic_file *file);

// Gets the data onto the disk without publishing it. To write several files together, sync them
// all and then commit them all: nothing is left that a full disk could fail.
bool qed_atomic_file_sync(qed_atomic_file *file, GError **error);
// Syncs, and puts the file in the place of what was there, keeping its permissions.
bool qed_atomic_file_commit(qed_atomic_file *file, GError **error);

// Discards the data unless it was committed.
void qed_atomic_file_free(qed_atomic_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_atomic_file, qed_atomic_file_free)
