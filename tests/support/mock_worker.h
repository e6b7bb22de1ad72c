// A thread that speaks the workers' protocol, and answers at once in the place of a device. It runs
// whole members only.
#pragma once

#include "host/net/uplink.h"

#include <stdatomic.h>

// A batch with this source ends its connection, and it joins anew. That with the other has no
// number.
#define MOCK_POISON "poison"
#define MOCK_NAN "nan"

// A slow one only says that it is.
typedef enum { MOCK_SOUND, MOCK_SLOW, MOCK_WRONG, MOCK_NOT_FINITE, MOCK_SHORT } mock_temper;

typedef struct {
    _Atomic mock_temper temper;
    atomic_int allowance; // batches that it may still answer, probes aside; it holds the rest
    atomic_int held, segments;
    struct mock_thread *thread;
} mock_worker;

// Mocks of different `host` count as different witnesses of the probe.
mock_worker *mock_worker_start(const qed_daemon_address *daemon, const char *host,
                               mock_temper temper);
void mock_worker_free(mock_worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mock_worker, mock_worker_free)

// What a sound mock makes of a source.
float mock_hter(const char *src);
