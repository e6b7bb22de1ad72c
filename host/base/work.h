// Spreads a loop over threads.
#pragma once

#include "host/base/error.h"

typedef bool qed_range_task(void *context, size_t start, size_t end, GError **error);

// Calls `task` on ranges of at most `grain` that cover 0 to `count`, and waits for them all.
// Zero `threads` means one a core. Of several errors, that of the earliest range is reported.
bool qed_share_work(qed_range_task *task, void *context, size_t count, size_t grain,
                    unsigned threads, GError **error);
