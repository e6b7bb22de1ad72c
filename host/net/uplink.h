// A client's or a worker's connection to a daemon.
#pragma once

#include "host/net/socket.h"

typedef struct {
    qed_address address;
    qed_keys keys;
} qed_daemon_address;

// The paths are those of --key and --server-key. Beyond this machine they are required.
bool qed_find_daemon(const char *address, const char *key_path, const char *server_key_path,
                     qed_daemon_address *daemon, GError **error);
// Fails if the role needs keys at that address and there are none.
bool qed_check_daemon_keys(const qed_daemon_address *daemon, qed_role role, GError **error);

typedef struct {
    qed_daemon_address daemon;
    void *context;
    qed_socket *socket, *watcher;
    int cut_handshakes;
    bool heard; // the daemon has answered at some time; for the link's user to set
} qed_uplink;

// Does not wait for the daemon. Clear the link even if this fails.
bool qed_uplink_open(qed_uplink *link, const qed_daemon_address *daemon, GError **error);
// Makes a new connection, on which nothing of the old one can arrive.
bool qed_uplink_renew(qed_uplink *link, GError **error);
// Fails if the daemon has turned the keys down.
bool qed_uplink_check(qed_uplink *link, GError **error);
void qed_uplink_clear(qed_uplink *link);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_uplink, qed_uplink_clear)
