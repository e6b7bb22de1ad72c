#include "host/cli/service.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

void qed_key_options_clear(qed_key_options *keys)
{
    g_free(keys->key);
    g_free(keys->server_key);
}

bool qed_parse_partition(const char *value, bool *force_cut, GError **error)
{
    int chosen = 0;
    const bool known = qed_parse_choice("--partition", value, (const char *[]){"auto", "layers"}, 2,
                                        &chosen, error);
    *force_cut = chosen == 1;
    return known;
}

bool qed_check_seconds(const char *option, double seconds, double least, GError **error)
{
    enum { MOST = 1000000 };
    return (seconds >= least && seconds <= MOST) ||
           qed_fail(error, QED_ERROR_USAGE, "%s takes from %g to %d seconds", option, least, MOST);
}

static void write_notice(G_GNUC_UNUSED void *context, const char *message)
{
    (void)fprintf(stderr, "%s: %s\n", g_get_prgname(), message);
}

const qed_observer *qed_log(void)
{
    static const qed_observer log = {.notice = write_notice};
    return &log;
}

static sigset_t service_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void qed_become_service(void)
{
    umask(S_IRWXG | S_IRWXO);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    (void)signal(SIGPIPE, SIG_IGN);
    // Handlers would not do: an OpenCL compiler may put its own in their place.
    const sigset_t signals = service_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

struct qed_signals {
    void (*stop)(void *);
    void (*reload)(void *);
    void *context;
    pthread_t thread;
    atomic_bool done;
};

static void *listen_for(void *data)
{
    const qed_signals *listener = data;
    const sigset_t signals = service_signals();
    for (int number = 0; sigwait(&signals, &number) == 0 && !listener->done;)
        (number == SIGHUP ? listener->reload : listener->stop)(listener->context);
    return NULL;
}

qed_signals *qed_signals_listen(void (*stop)(void *), void (*reload)(void *), void *context)
{
    qed_signals *listener = g_new(qed_signals, 1);
    *listener = (qed_signals){stop, reload, .context = context};
    if (pthread_create(&listener->thread, NULL, listen_for, listener) != 0)
        g_error("cannot start a thread"); // as GLib does for its own
    return listener;
}

void qed_signals_free(qed_signals *signals)
{
    signals->done = true;
    pthread_kill(signals->thread, SIGHUP);
    pthread_join(signals->thread, NULL);
    g_free(signals);
}

void qed_feed_watchdog(void)
{
    static atomic_llong fed_at;
    uint64_t interval = 0;
    if (sd_watchdog_enabled(false, &interval) <= 0 ||
        g_get_monotonic_time() - fed_at < (gint64)interval / 4)
        return;
    fed_at = g_get_monotonic_time();
    sd_notify(false, "WATCHDOG=1");
}
