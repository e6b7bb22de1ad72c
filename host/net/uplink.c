#include "host/net/uplink.h"

// A daemon hangs up on a handshake that is not meant for its key. So does one that is being killed.
enum { CUT_HANDSHAKES_TO_BELIEVE = 5 };

bool qed_check_daemon_keys(const qed_daemon_address *daemon, qed_role role, GError **error)
{
    const char *danger = qed_why_keys_are_needed(&daemon->address, role);
    return !danger || *daemon->keys.peer.text ||
           qed_fail(error, QED_ERROR_USAGE,
                    "%s, %s, needs --key NAME.key, from 'qed keygen NAME', and --server-key with "
                    "the daemon's .pub file",
                    qed_show_address(&daemon->address).text, danger);
}

bool qed_find_daemon(const char *address, const char *key_path, const char *server_key_path,
                     qed_daemon_address *daemon, GError **error)
{
    if (!key_path != !server_key_path)
        return qed_fail(error, QED_ERROR_USAGE, "--key and --server-key go together");
    if (!qed_parse_address(address, &daemon->address, error))
        return false;
    return qed_read_keys(key_path, server_key_path, &daemon->keys, error) &&
           qed_check_daemon_keys(daemon, QED_CLIENT, error);
}

bool qed_uplink_open(qed_uplink *link, const qed_daemon_address *daemon, GError **error)
{
    void *shared = daemon->address.context;
    *link = (qed_uplink){.daemon = *daemon, .context = shared ? shared : zmq_ctx_new()};
    return qed_uplink_renew(link, error);
}

bool qed_uplink_renew(qed_uplink *link, GError **error)
{
    qed_socket_free(link->socket);
    link->watcher = NULL;
    if (!(link->socket = qed_socket_new(link->context, ZMQ_DEALER, QED_MAX_FRAME, error)))
        return false;
    if (link->daemon.address.transport == QED_TCP &&
        !(link->watcher = qed_socket_watch(link->socket, error)))
        return false;
    return qed_socket_connect(link->socket, &link->daemon.address, &link->daemon.keys, error);
}

bool qed_uplink_check(qed_uplink *link, GError **error)
{
    for (int failure; (failure = qed_next_failure(link->watcher));) {
        const qed_address_text shown = qed_show_address(&link->daemon.address);
        if (failure == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
            return qed_fail(error, QED_ERROR_NETWORK,
                            "the daemon at %s does not allow the key %s; add it to the list of "
                            "--allow-clients or --allow-workers there",
                            shown.text, link->daemon.keys.public.text);
        if (failure == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL ||
            (!link->heard && ++link->cut_handshakes == CUT_HANDSHAKES_TO_BELIEVE))
            return qed_fail(error, QED_ERROR_NETWORK, "the handshake with %s failed: %s",
                            shown.text,
                            *link->daemon.keys.peer.text
                                ? "it is not the daemon of --server-key, or it uses no keys"
                                : "it is no daemon, or it needs --key and --server-key");
    }
    return true;
}

void qed_uplink_clear(qed_uplink *link)
{
    qed_socket_free(link->socket);
    if (link->context != link->daemon.address.context)
        qed_context_free(link->context);
    *link = (qed_uplink){0};
}
