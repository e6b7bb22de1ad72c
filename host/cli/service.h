// What the commands that run as services, or talk to the daemon, share.
#pragma once

#include "host/cli/cli.h"
#include "host/net/uplink.h"

// --key and --server-key.
typedef struct {
    char *key, *server_key;
} qed_key_options;

#define QED_KEY_ENTRIES(keys)                                                                      \
    {                                                                                              \
        "key", 0, 0, G_OPTION_ARG_FILENAME, &(keys)->key, "Your .key file from 'qed keygen'",      \
        "FILE"},                                                                                   \
    {                                                                                              \
        "server-key", 0, 0, G_OPTION_ARG_FILENAME, &(keys)->server_key, "The daemon's .pub file",  \
            "FILE"                                                                                 \
    }

void qed_key_options_clear(qed_key_options *keys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_key_options, qed_key_options_clear)

// Reads --partition.
bool qed_parse_partition(const char *value, bool *force_cut, GError **error);
#define QED_PARTITION_ENTRY(value)                                                                 \
    {                                                                                              \
        "partition", 0, 0, G_OPTION_ARG_STRING, value,                                             \
            "auto (default: cut a model only where it does not fit) or layers", "HOW"              \
    }

bool qed_check_seconds(const char *option, double seconds, double least, GError **error);

// Notices on standard error, from any thread.
const qed_observer *qed_log(void);

// Makes new files private, allows many connections, and holds signals back for the listener below.
// Call it before any thread starts.
void qed_become_service(void);

typedef struct qed_signals qed_signals;

// Calls `stop` for SIGTERM and SIGINT, and `reload` for SIGHUP, on a thread of its own.
qed_signals *qed_signals_listen(void (*stop)(void *), void (*reload)(void *), void *context);
void qed_signals_free(qed_signals *signals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_signals, qed_signals_free)

// Tells systemd, if it asked to be told, that all is well. It may be called often, from any thread.
void qed_feed_watchdog(void);
