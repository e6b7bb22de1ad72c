#include "host/daemon/listeners.h"

#include "host/net/gate.h"

#include <string.h>

#define CLIENTS "clients"
#define WORKERS "workers"

// What is read ahead from each client, and how long last replies may take to leave.
enum { QUEUED_REQUESTS = 8, LINGER_MS = 2000 };

static bool check_address(const qed_listening *listening, const qed_address *address, qed_role role,
                          GError **error)
{
    const char *whom = role == QED_WORKER ? WORKERS : CLIENTS;
    const char *list = role == QED_WORKER ? listening->worker_list : listening->client_list;
    const char *danger = qed_why_keys_are_needed(address, role);
    if (address->transport != QED_TCP || (*listening->keys.secret.text ? list != NULL : !danger))
        return true;
    return qed_fail(error, QED_ERROR_USAGE,
                    "to listen on %s, %s, the daemon needs --key daemon.key, from 'qed keygen "
                    "daemon', and --allow-%s FILE with the .pub line of each of its %s",
                    qed_show_address(address).text, danger ? danger : "with keys", whom, whom);
}

static GHashTable *read_list(const char *path, GError **error)
{
    return path ? qed_read_public_keys(path, error) : g_hash_table_new(g_str_hash, g_str_equal);
}

static gboolean is_in(void *key, G_GNUC_UNUSED void *value, void *set)
{
    return g_hash_table_contains(set, key);
}

static bool check_lists(const qed_listening *listening, GError **error)
{
    g_autoptr(GHashTable) clients = read_list(listening->client_list, error);
    g_autoptr(GHashTable) workers = clients ? read_list(listening->worker_list, error) : NULL;
    if (!workers)
        return false;
    const char *both = g_hash_table_find(clients, is_in, workers);
    return !both || qed_fail(error, QED_ERROR_USAGE,
                             "the key %s is in both %s and %s; a worker sees every client's text, "
                             "so give it a key of its own with 'qed keygen'",
                             both, listening->client_list, listening->worker_list);
}

bool qed_check_listening(const qed_listening *listening, GError **error)
{
    for (size_t i = 0; i < listening->client_count; i++)
        if (!check_address(listening, &listening->clients[i], QED_CLIENT, error))
            return false;
    if (!check_address(listening, &listening->workers, QED_WORKER, error))
        return false;
    if (!*listening->keys.secret.text && (listening->client_list || listening->worker_list))
        return qed_fail(error, QED_ERROR_USAGE,
                        "a list of allowed keys needs --key daemon.key, from 'qed keygen daemon'");
    return check_lists(listening, error);
}

static bool bind_clients(qed_listeners *listeners, GError **error)
{
    qed_listening *bound = &listeners->bound;
    qed_socket_set(listeners->clients, ZMQ_LINGER, LINGER_MS);
    if (!qed_socket_bind(listeners->clients, &listeners->inside, NULL, NULL, error))
        return false;
    qed_socket_set(listeners->clients, ZMQ_RCVHWM, QUEUED_REQUESTS);
    for (qed_transport each = QED_UNIX_SOCKET; each <= QED_TCP; each++)
        for (size_t i = 0; i < bound->client_count; i++)
            if (bound->clients[i].transport == each &&
                !qed_socket_bind(listeners->clients, &bound->clients[i], &bound->keys, CLIENTS,
                                 error))
                return false;
    return true;
}

bool qed_listeners_open(qed_listeners *listeners, const qed_listening *listening,
                        const qed_observer *observer, GError **error)
{
    qed_listeners *l = listeners;
    *l = (qed_listeners){.bound = *listening, .observer = observer, .context = zmq_ctx_new()};
    l->inside = (qed_address){QED_IN_PROCESS, CLIENTS, .context = l->context};
    if (l->bound.workers.transport == QED_IN_PROCESS)
        l->bound.workers = (qed_address){QED_IN_PROCESS, WORKERS, .context = l->context};
    return qed_check_listening(listening, error) && (l->gate = qed_gate_new(l->context, error)) &&
           (l->clients = qed_socket_new(l->context, ZMQ_ROUTER, QED_MAX_CLIENT_FRAME, error)) &&
           (l->workers = qed_socket_new(l->context, ZMQ_ROUTER, QED_MAX_FRAME, error)) &&
           (l->watchers[0] = qed_socket_watch(l->clients, error)) &&
           (l->watchers[1] = qed_socket_watch(l->workers, error)) && bind_clients(l, error) &&
           qed_socket_bind(l->workers, &l->bound.workers, &l->bound.keys, WORKERS, error);
}

static bool is_listed(const qed_listeners *listeners, const char *path, const char *key)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GHashTable) keys = read_list(path, &cause);
    if (cause)
        qed_report_notice(listeners->observer, "%s; admitting none of its keys", cause->message);
    return keys && g_hash_table_contains(keys, key);
}

// The daemon's own workers use its own key. A key that has come into both lists is only a client's.
static bool admits(void *context, const char *domain, const char *key)
{
    const qed_listeners *listeners = context;
    const qed_listening *bound = &listeners->bound;
    if (strcmp(domain, CLIENTS) == 0)
        return is_listed(listeners, bound->client_list, key);
    return strcmp(key, bound->keys.public.text) == 0 ||
           (is_listed(listeners, bound->worker_list, key) &&
            !is_listed(listeners, bound->client_list, key));
}

unsigned qed_listeners_guard(qed_listeners *listeners)
{
    qed_gate_serve(listeners->gate, admits, listeners);
    unsigned failures = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(listeners->watchers); i++)
        while (qed_next_failure(listeners->watchers[i]))
            failures++;
    return failures;
}

void qed_listeners_clear(qed_listeners *listeners)
{
    qed_socket_free(listeners->clients);
    qed_socket_free(listeners->workers);
    qed_socket_free(listeners->gate);
    qed_context_free(listeners->context);
    *listeners = (qed_listeners){0};
}
