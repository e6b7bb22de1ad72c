#include "host/cli/commands.h"
#include "host/cli/compute.h"
#include "host/cli/service.h"
#include "host/worker/crew.h"

#include <systemd/sd-daemon.h>

static const qed_usage usage = {
    .summary =
        "Lends devices to a daemon. The worker needs no model: it gets the weights that it lacks\n"
        "from the daemon. It waits for a daemon that is away. SIGTERM lets it finish its batches.",
    .examples = "Examples:\n"
                "  qed worker --connect local\n"
                "  qed worker --connect tcp://farm:7701 --key node.key --server-key daemon.pub \\\n"
                "      --device 0 --device 1\n",
};

typedef struct {
    char *connect;
    qed_key_options keys;
    int memory, port;
    qed_compute_options compute;
} settings;

static void settings_clear(settings *s)
{
    g_free(s->connect);
    qed_key_options_clear(&s->keys);
    qed_compute_options_clear(&s->compute);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, settings_clear)

static bool parse(settings *s, int argc, char **argv, qed_worker_options *options, GError **error)
{
    const GOptionEntry entries[] = {
        {"connect", 0, 0, G_OPTION_ARG_FILENAME, &s->connect,
         "The daemon's --listen-workers, or " QED_OWN_DAEMON " for your own daemon", "ADDR"},
        QED_KEY_ENTRIES(&s->keys),
        {"memory", 0, 0, G_OPTION_ARG_INT, &s->memory, "Use at most this much of each device",
         "MIB"},
        {"peer-port", 0, 0, G_OPTION_ARG_INT, &s->port,
         "Take other workers' activations here, and on the next ports for more devices", "PORT"},
        {0},
    };
    if (!qed_parse_options(&usage, entries, qed_compute_entries(&s->compute), &argc, &argv, error))
        return false;
    if (!s->connect)
        return qed_fail(error, QED_ERROR_USAGE, "expected --connect ADDR");
    if (s->memory < 0 || s->port < 0 || s->port > UINT16_MAX)
        return qed_fail(error, QED_ERROR_USAGE, "--memory or --peer-port is out of range");
    if (!qed_compute_check(&s->compute, error) ||
        !qed_find_daemon(s->connect, s->keys.key, s->keys.server_key, &options->daemon, error))
        return false;
    if (g_str_equal(s->connect, QED_OWN_DAEMON))
        options->daemon.address = qed_address_beside(&options->daemon.address, QED_WORKERS_SUFFIX);
    options->compute = s->compute.compute;
    options->memory = (uint64_t)s->memory * QED_MIB;
    options->inlet_port = s->port;
    return true;
}

static void stop(void *crew)
{
    sd_notify(false, "STOPPING=1");
    qed_crew_stop(crew);
}

bool qed_command_worker(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {0};
    qed_worker_options options = {.observer = qed_log(), .alive = qed_feed_watchdog};
    if (!parse(&s, argc, argv, &options, error))
        return false;
    qed_become_service();
    g_autoptr(qed_crew) crew = qed_crew_start(&options, s.compute.devices, true, error);
    if (!crew)
        return false;
    g_autoptr(qed_signals) signals = qed_signals_listen(stop, stop, crew);
    sd_notify(false, "READY=1");
    return qed_crew_wait(crew, error);
}
