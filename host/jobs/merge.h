// Joins the outputs of a job's shards into what one run would have written.
#pragma once

#include "host/base/error.h"
#include "host/base/observer.h"

// `names` ends in NULL. Each is a shard's output or record, in any order. A NULL `output` is
// standard output. Nothing is written unless they are all the shards of one job, whole.
bool qed_merge_shards(char *const *names, const char *output, const qed_observer *observer,
                      GError **error);
