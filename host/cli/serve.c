#include "host/cli/commands.h"
#include "host/cli/own_workers.h"
#include "host/cli/service.h"
#include "host/daemon/daemon.h"
#include "host/http/server.h"
#include "host/models/model.h"
#include "host/serial/gateway.h"

#include <systemd/sd-daemon.h>
#include <unistd.h>

#define FILENAME G_OPTION_ARG_FILENAME
#define SECONDS G_OPTION_ARG_DOUBLE

enum { MOST_OWN_WORKERS = 256, ONE_FOR_EACH_DEVICE = -1 };
enum { RESET_SECONDS = 120, LEAST_RESET_SECONDS = 3, MOST_RESET_SECONDS = 24 * 60 * 60 };

static const qed_usage usage = {
    .summary =
        "Serves models to many clients, on workers of this machine and of others. With no options\n"
        "it starts a worker for each device, and listens on a socket that only you can reach.\n"
        "SIGHUP reloads the models. SIGTERM finishes the requests that were admitted.",
    .examples =
        "Examples:\n"
        "  qed serve & qed score pairs.tsv --server local\n"
        "  qed serve -m qed-base -m mine --http 127.0.0.1:7780\n"
        "  qed serve --serial /dev/ttyUSB0\n"
        "  qed serve --listen 'tcp://*:7700' --listen-workers 'tcp://*:7701' --key daemon.key \\\n"
        "      --allow-clients clients.list --allow-workers workers.list\n",
};

typedef struct {
    char **models, **listen, **serial;
    char *listen_workers, *partition, *key, *clients, *workers;
    char *http, *token, *certificate, *tls_key;
    int worker_count, queue;
    double reset_after;
    const GPtrArray *gateways;
    qed_compute_options compute;
    qed_daemon_options daemon;
    qed_http_options web;
    bool announced;
} settings;

static void settings_clear(settings *s)
{
    g_strfreev(s->models);
    g_strfreev(s->listen);
    g_strfreev(s->serial);
    char *texts[] = {s->listen_workers, s->partition, s->key,         s->clients, s->workers,
                     s->http,           s->token,     s->certificate, s->tls_key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    qed_compute_options_clear(&s->compute);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, settings_clear)

static bool parse(settings *s, int argc, char **argv, GError **error)
{
    qed_daemon_options *d = &s->daemon;
    const GOptionEntry entries[] = {
        {"model", 'm', 0, G_OPTION_ARG_FILENAME_ARRAY, &s->models,
         "Serve this (default: " QED_DEFAULT_MODEL "); of several, clients get the first or choose",
         "MODEL"},
        {"listen", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &s->listen,
         "For clients: tcp://HOST:PORT or ipc://PATH (default: " QED_OWN_DAEMON ")", "ADDR"},
        {"listen-workers", 0, 0, FILENAME, &s->listen_workers,
         "For workers (default: a socket that only you can reach)", "ADDR"},
        {"workers", 0, 0, G_OPTION_ARG_INT, &s->worker_count,
         "Start this many here (default: one for each device)", "N"},
        QED_PARTITION_ENTRY(&s->partition),
        {"key", 0, 0, FILENAME, &s->key, "The daemon's .key file; encrypts all tcp://", "FILE"},
        {"allow-clients", 0, 0, FILENAME, &s->clients, "The clients' public keys", "FILE"},
        {"allow-workers", 0, 0, FILENAME, &s->workers, "The workers' public keys", "FILE"},
        {"http", 0, 0, G_OPTION_ARG_STRING, &s->http, "Also serve HTTP", "HOST:PORT"},
        {"http-token", 0, 0, FILENAME, &s->token, "Holds the token that HTTP clients need", "FILE"},
        {"tls-cert", 0, 0, FILENAME, &s->certificate, "The certificate for HTTPS, in PEM", "FILE"},
        {"tls-key", 0, 0, FILENAME, &s->tls_key, "Its private key", "FILE"},
        {"serial", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &s->serial,
         "Be the host of the chip on this serial port", "DEVICE"},
        {"reset-after", 0, 0, SECONDS, &s->reset_after,
         "A chip resets this machine after so long a silence (default: 120; 0: never)", "SECONDS"},
        {"queue", 0, 0, G_OPTION_ARG_INT, &s->queue,
         "Answer 'busy' beyond this many segments (default: 65536)", "N"},
        {"wait", 0, 0, SECONDS, &d->patience,
         "How long a request waits when no worker can run it (default: 60)", "SECONDS"},
        {"worker-timeout", 0, 0, SECONDS, &d->worker_timeout,
         "A worker that is silent this long is lost (default: 5)", "SECONDS"},
        {"batch-timeout", 0, 0, SECONDS, &d->batch_timeout,
         "A device that takes this long for a batch has hung (default: 120)", "SECONDS"},
        {"probe-interval", 0, 0, SECONDS, &d->probe_interval,
         "Between checks of the workers' numbers (default: 60)", "SECONDS"},
        {0},
    };
    if (!qed_parse_options(&usage, entries, qed_compute_entries(&s->compute), &argc, &argv, error))
        return false;
    if (s->worker_count < ONE_FOR_EACH_DEVICE || s->worker_count > MOST_OWN_WORKERS || s->queue < 1)
        return qed_fail(error, QED_ERROR_USAGE, "--workers takes 0 to %d, and --queue 1 or more",
                        MOST_OWN_WORKERS);
    return qed_compute_check(&s->compute, error) &&
           qed_parse_partition(s->partition, &d->force_cut, error) &&
           qed_check_seconds("--wait", d->patience, 0, error) &&
           qed_check_seconds("--worker-timeout", d->worker_timeout, 0.5, error) &&
           qed_check_seconds("--batch-timeout", d->batch_timeout, 1, error) &&
           qed_check_seconds("--probe-interval", d->probe_interval, 0.1, error);
}

// Beside the clients' socket if there is one, and else in the user's own folder.
static bool default_workers_address(qed_listening *listening, GError **error)
{
    qed_address near = listening->clients[0];
    if (near.transport == QED_TCP) {
        g_autofree char *pid = g_strdup_printf("%d", getpid());
        if (!qed_make_own_folder(error) || !qed_parse_address(QED_OWN_DAEMON, &near, error))
            return false;
        near = qed_address_beside(&near, pid);
    }
    near = qed_address_beside(&near, QED_WORKERS_SUFFIX);
    return qed_parse_address(qed_show_address(&near).text, &listening->workers, error);
}

static bool settle_addresses(settings *s, GError **error)
{
    qed_listening *listening = &s->daemon.listening;
    for (char **each = s->listen ? s->listen : (char *[]){QED_OWN_DAEMON, NULL}; *each; each++) {
        if (listening->client_count == QED_MAX_LISTENERS)
            return qed_fail(error, QED_ERROR_USAGE, "at most %d --listen", QED_MAX_LISTENERS);
        if (!qed_parse_address(*each, &listening->clients[listening->client_count++], error) ||
            (g_str_equal(*each, QED_OWN_DAEMON) && !qed_make_own_folder(error)))
            return false;
    }
    listening->client_list = s->clients;
    listening->worker_list = s->workers;
    return (s->listen_workers ? qed_parse_address(s->listen_workers, &listening->workers, error)
                              : default_workers_address(listening, error)) &&
           qed_read_keys(s->key, NULL, &listening->keys, error) &&
           qed_check_listening(listening, error);
}

static bool settle_http(settings *s, GError **error)
{
    if (!s->http)
        return !(s->token || s->certificate || s->tls_key) ||
               qed_fail(error, QED_ERROR_USAGE, "a token and TLS are for --http HOST:PORT");
    s->web = (qed_http_options){
        .token_path = s->token, .certificate_path = s->certificate, .key_path = s->tls_key};
    return qed_parse_address(s->http, &s->web.address, error) && qed_check_http(&s->web, error);
}

static bool check_reset(double seconds, GError **error)
{
    return seconds == 0 || (seconds >= LEAST_RESET_SECONDS && seconds <= MOST_RESET_SECONDS) ||
           qed_fail(error, QED_ERROR_USAGE, "--reset-after takes 0, or from %d to %d seconds",
                    LEAST_RESET_SECONDS, MOST_RESET_SECONDS);
}

static GPtrArray *start_gateways(const settings *s, const qed_address *daemon, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)qed_gateway_free);
    for (char **path = s->serial; path && *path; path++) {
        const qed_gateway_options options = {*path, daemon, s->reset_after, qed_log()};
        qed_gateway *gateway = qed_gateway_start(&options, error);
        if (!gateway)
            return NULL;
        g_ptr_array_add(all, gateway);
    }
    return g_steal_pointer(&all);
}

static json_t *describe_chips(void *context)
{
    const GPtrArray *gateways = ((const settings *)context)->gateways;
    json_t *chips = json_array();
    for (unsigned i = 0; i < gateways->len; i++)
        json_array_append_new(chips, qed_gateway_describe(gateways->pdata[i]));
    return chips;
}

static void on_event(void *context, qed_daemon_event event)
{
    settings *s = context;
    if (event == QED_DAEMON_ALIVE) {
        qed_feed_watchdog();
    } else if (event == QED_DAEMON_RELOADING) {
        sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" G_GINT64_FORMAT, g_get_monotonic_time());
    } else if (event == QED_DAEMON_STOPPING) {
        qed_report_notice(qed_log(), "finishing the open requests; a second signal stops at once");
        sd_notify(false, "STOPPING=1");
    } else {
        sd_notify(false, "READY=1");
        if (!s->announced)
            qed_report_notice(qed_log(), "ready");
        s->announced = true;
    }
}

static void complete_options(settings *s, const qed_own_workers *own)
{
    static char *const default_models[] = {QED_DEFAULT_MODEL, NULL};
    qed_daemon_options *d = &s->daemon;
    d->models = s->models ? s->models : default_models;
    d->precision_chosen = s->compute.compute.precision_chosen;
    d->precision = s->compute.compute.precision;
    d->own_workers = own->commands;
    d->own_environment = own->environment;
    d->closed = own->commands->len > 0 && !s->listen_workers;
    d->queue_segments = s->queue;
    d->observer = qed_log();
    d->on_event = on_event;
    d->describe_chips = describe_chips;
    d->context = s;
}

static void log_addresses(const qed_listening *bound, const qed_http *http)
{
    for (size_t i = 0; i < bound->client_count; i++)
        qed_report_notice(qed_log(), "clients: %s", qed_show_address(&bound->clients[i]).text);
    qed_report_notice(qed_log(), "workers: %s", qed_show_address(&bound->workers).text);
    if (http)
        qed_report_notice(qed_log(), "HTTP: %s", qed_http_url(http));
}

static void stop(void *daemon)
{
    qed_daemon_stop(daemon);
}

static void reload(void *daemon)
{
    qed_daemon_reload(daemon);
}

bool qed_command_serve(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {.daemon = qed_daemon_defaults(),
                          .worker_count = ONE_FOR_EACH_DEVICE,
                          .reset_after = RESET_SECONDS};
    s.queue = (int)s.daemon.queue_segments;
    if (!parse(&s, argc, argv, error) || !check_reset(s.reset_after, error) ||
        !settle_http(&s, error) || !settle_addresses(&s, error))
        return false;
    qed_become_service();
    g_auto(qed_own_workers) own = {0};
    if (!qed_own_workers_init(&own, &s.compute, s.worker_count, s.key, error))
        return false;
    complete_options(&s, &own);
    g_autoptr(qed_daemon) daemon = qed_daemon_new(&s.daemon, error);
    if (!daemon)
        return false;
    const qed_listeners *listeners = qed_daemon_listeners(daemon);
    g_autoptr(qed_http) http = s.http ? qed_http_start(&s.web, &listeners->inside, error) : NULL;
    if (s.http && !http)
        return false;
    g_autoptr(GPtrArray) gateways = start_gateways(&s, &listeners->inside, error);
    if (!(s.gateways = gateways))
        return false;
    log_addresses(&listeners->bound, http);
    g_autoptr(qed_signals) signals = qed_signals_listen(stop, reload, daemon);
    return qed_daemon_run(daemon, error);
}
