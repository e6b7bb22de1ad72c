#include "host/daemon/team.h"

#include "host/daemon/daemon.h"
#include "host/worker/crew.h"

struct qed_team {
    qed_daemon *daemon;
    qed_crew *crew;
    GThread *thread;
    GAsyncQueue *started; // gets an entry when the daemon is ready or has failed
    GError *failure;
};

static void note_event(void *context, qed_daemon_event event)
{
    if (event == QED_DAEMON_READY)
        g_async_queue_push(((qed_team *)context)->started, context);
}

static void *serve(void *context)
{
    qed_team *team = context;
    if (!qed_daemon_run(team->daemon, &team->failure))
        g_async_queue_push(team->started, team);
    return NULL;
}

static qed_daemon *make_daemon(qed_team *team, const qed_team_options *given, GError **error)
{
    qed_daemon_options options = qed_daemon_defaults();
    options.models = given->models;
    options.precision_chosen = given->compute.precision_chosen;
    options.precision = given->compute.precision;
    options.force_cut = given->force_cut;
    options.expected_workers = g_strv_length((char **)given->devices);
    options.closed = true;
    options.patience = 0;
    options.observer = given->observer;
    options.on_event = note_event;
    options.context = team;
    return qed_daemon_new(&options, error);
}

qed_team *qed_team_start(const qed_team_options *options, GError **error)
{
    g_autoptr(qed_team) team = g_new0(qed_team, 1);
    team->started = g_async_queue_new();
    if (!(team->daemon = make_daemon(team, options, error)))
        return NULL;
    const qed_worker_options hands = {
        .daemon.address = qed_daemon_listeners(team->daemon)->bound.workers,
        .compute = options->compute,
        .observer = options->observer,
    };
    if (!(team->crew = qed_crew_start(&hands, options->devices, false, error)))
        return NULL;
    team->thread = g_thread_new("daemon", serve, team);
    g_async_queue_pop(team->started);
    if (!team->failure)
        return g_steal_pointer(&team);
    g_propagate_error(error, g_steal_pointer(&team->failure));
    return NULL;
}

qed_daemon_address qed_team_address(const qed_team *team)
{
    return (qed_daemon_address){.address = qed_daemon_listeners(team->daemon)->inside};
}

void qed_team_free(qed_team *team)
{
    if (!team)
        return;
    if (team->thread) {
        qed_daemon_stop(team->daemon);
        qed_daemon_stop(team->daemon);
        g_thread_join(team->thread);
    }
    // Freeing the daemon would wait for ever on the sockets of a worker that hangs.
    if (qed_crew_free(team->crew))
        qed_daemon_free(team->daemon);
    g_async_queue_unref(team->started);
    g_free(team);
}
