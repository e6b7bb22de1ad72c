// Lets any thread wake one that waits on sockets.
#pragma once

#include "host/base/error.h"

#include <sys/eventfd.h>

// Returns a descriptor, or -1.
static inline int qed_bell_new(GError **error)
{
    const int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        qed_fail_errno(error, "open", "an eventfd");
    return bell;
}

static inline void qed_bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

static inline void qed_bell_silence(int bell)
{
    eventfd_read(bell, &(eventfd_t){0});
}
