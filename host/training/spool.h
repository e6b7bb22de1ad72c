// Numbered records in a nameless file, so that a corpus need not fit in memory.
#pragma once

#include "host/base/error.h"

typedef struct qed_spool qed_spool;

// The file takes its room in `folder`, and is gone when the process ends.
qed_spool *qed_spool_new(const char *folder, GError **error);
void qed_spool_free(qed_spool *spool);

size_t qed_spool_count(const qed_spool *spool);
bool qed_spool_add(qed_spool *spool, const void *data, size_t size, GError **error);
size_t qed_spool_size(const qed_spool *spool, size_t index);
// Returns a new copy of a record.
void *qed_spool_get(const qed_spool *spool, size_t index, GError **error);
