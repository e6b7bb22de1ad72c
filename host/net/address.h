// Where a daemon or a worker listens.
#pragma once

#include "host/base/error.h"

#include <stdint.h>

typedef enum { QED_IN_PROCESS, QED_UNIX_SOCKET, QED_TCP } qed_transport;

typedef struct {
    qed_transport transport;
    char place[128]; // a name, a path or a numeric host
    unsigned port;   // to a listener, 0 is any
    void *context;   // the ZeroMQ context that an address in this process belongs to
} qed_address;

// The name of the user's own daemon.
#define QED_OWN_DAEMON "local"
// Unless a daemon is told otherwise, its socket for workers is that for clients with this suffix.
#define QED_WORKERS_SUFFIX "workers"

// Reads tcp://HOST:PORT, HOST:PORT, ipc://PATH, PATH or QED_OWN_DAEMON, and resolves the host.
bool qed_parse_address(const char *text, qed_address *address, GError **error);

typedef struct {
    char text[160];
} qed_address_text;
qed_address_text qed_show_address(const qed_address *address);

// Whether only this machine can reach it.
bool qed_is_local_address(const qed_address *address);
bool qed_is_loopback(const char *numeric_host);

typedef enum { QED_CLIENT, QED_WORKER } qed_role;

// A clause to follow the address in a message, or NULL if the role may do without keys there.
const char *qed_why_keys_are_needed(const qed_address *address, qed_role role);

// The same place with ".SUFFIX" appended. Not for TCP.
qed_address qed_address_beside(const qed_address *address, const char *suffix);
// Where a worker of the daemon at `daemon` takes activations. An empty `host` is the daemon's.
qed_address qed_inlet_address(const qed_address *daemon, const char *host, uint32_t inlet);
// The address by which this machine reaches one of its own listeners.
qed_address qed_address_from_here(const qed_address *listener);

// Makes the folder of QED_OWN_DAEMON's socket, for this user alone.
bool qed_make_own_folder(GError **error);
