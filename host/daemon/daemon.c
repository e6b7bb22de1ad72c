#include "host/daemon/dispatch.h"
#include "host/daemon/mailroom.h"
#include "host/daemon/placement.h"
#include "host/daemon/versions.h"
#include "host/net/bell.h"

#include <unistd.h>

enum { TICK = G_USEC_PER_SEC / 10, LONGEST_STEP = 2 * TICK, DRAIN_LIMIT = 60 * G_USEC_PER_SEC };

qed_daemon_options qed_daemon_defaults(void)
{
    return (qed_daemon_options){
        .queue_segments = 65536,
        .worker_timeout = 5,
        .batch_timeout = 120,
        .probe_interval = 60,
        .patience = 60,
    };
}

qed_daemon *qed_daemon_new(const qed_daemon_options *options, GError **error)
{
    g_autoptr(qed_daemon) daemon = g_new(qed_daemon, 1);
    *daemon = (qed_daemon){
        .options = *options,
        .bell = qed_bell_new(error),
        .clock.real = g_get_monotonic_time(),
        .started_at = g_get_monotonic_time(),
        .served = g_ptr_array_new_with_free_func((GDestroyNotify)qed_served_free),
        .callers = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .next_deadline = G_MAXINT64,
        .hands = g_ptr_array_new(),
        .hands_by_peer = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .routes = g_ptr_array_new(),
        .last_route = g_random_int(), // so that nothing from before a restart finds a route
    };
    if (daemon->bell < 0 ||
        !qed_listeners_open(&daemon->listeners, &options->listening, options->observer, error) ||
        !qed_versions_open(daemon, error))
        return NULL;
    const qed_address from_here = qed_address_from_here(&daemon->listeners.bound.workers);
    daemon->children = qed_children_new(options->own_workers, options->own_environment,
                                        qed_show_address(&from_here).text, options->observer);
    return g_steal_pointer(&daemon);
}

void qed_daemon_free(qed_daemon *daemon)
{
    if (!daemon)
        return;
    qed_children_free(daemon->children);
    while (daemon->routes->len > 0)
        qed_route_end(daemon, daemon->routes->pdata[0], QED_BLAMELESS);
    while (daemon->hands->len > 0)
        qed_hand_remove(daemon, daemon->hands->pdata[0]);
    qed_versions_clear(daemon);
    qed_listeners_clear(&daemon->listeners);
    g_ptr_array_unref(daemon->served);
    g_hash_table_unref(daemon->callers);
    g_bytes_unref(daemon->last_caller);
    g_ptr_array_unref(daemon->hands);
    g_hash_table_unref(daemon->hands_by_peer);
    g_ptr_array_unref(daemon->routes);
    close(daemon->bell);
    g_free(daemon);
}

const qed_listeners *qed_daemon_listeners(const qed_daemon *daemon)
{
    return &daemon->listeners;
}

void qed_daemon_stop(qed_daemon *daemon)
{
    daemon->stops++;
    qed_bell_ring(daemon->bell);
}

void qed_daemon_reload(qed_daemon *daemon)
{
    daemon->reload_wanted = true;
    qed_bell_ring(daemon->bell);
}

// The first plan fixes the precision, so it should know all the devices that are sure to come.
static bool expects_workers(const qed_daemon *daemon)
{
    return daemon->clock.now < qed_microseconds(daemon->options.batch_timeout) &&
           (qed_children_expected(daemon->children) > 0 ||
            daemon->tally.counts[QED_COUNT_WORKERS_JOINED] < daemon->options.expected_workers);
}

static bool check_start(qed_daemon *daemon, GError **error)
{
    for (unsigned i = 0; i < daemon->routes->len; i++)
        if (((const qed_route *)daemon->routes->pdata[i])->state != QED_ROUTE_READY)
            return true;
    for (unsigned i = 0; i < daemon->served->len; i++) {
        const qed_served *served = daemon->served->pdata[i];
        const char *problem = qed_served_problem(served);
        if (problem && daemon->options.closed)
            return qed_fail(error, QED_ERROR_MODEL, "%s cannot run: %s", served->argument, problem);
        if (problem)
            qed_report_notice(daemon->options.observer, "%s waits for workers: %s",
                              served->argument, problem);
    }
    daemon->ready = true;
    qed_announce(daemon, QED_DAEMON_READY);
    return true;
}

static void tick(qed_daemon *daemon)
{
    qed_children_tend(daemon->children, daemon->clock.now);
    qed_roster_tend(daemon);
    qed_routes_tend(daemon);
    qed_requests_tend(daemon);
    qed_announce(daemon, QED_DAEMON_ALIVE);
}

static void follow_changes(qed_daemon *daemon)
{
    qed_versions_advance(daemon);
    qed_routes_advance(daemon);
    if (daemon->plan_is_stale && !expects_workers(daemon)) {
        qed_place(daemon);
        qed_routes_advance(daemon);
    }
}

static void wait_until(qed_daemon *daemon, gint64 next_tick)
{
    qed_listeners *listeners = &daemon->listeners;
    const gint64 real = g_get_monotonic_time();
    daemon->tally.busy_seconds += (double)(real - daemon->clock.real) / G_USEC_PER_SEC;
    const gint64 wait = MIN(next_tick - daemon->clock.now, daemon->next_deadline - real);
    qed_socket *sockets[] = {listeners->clients, listeners->workers, listeners->gate};
    if (qed_wait_for(sockets, G_N_ELEMENTS(sockets), daemon->bell,
                     wait > 0 ? (int)(wait / 1000 + 1) : 0))
        qed_bell_silence(daemon->bell);
    qed_clock_advance(&daemon->clock, LONGEST_STEP);
}

static bool goes_on(qed_daemon *daemon, gint64 *drain_end)
{
    if (daemon->stops > 0 && !daemon->draining) {
        daemon->draining = true;
        *drain_end = daemon->clock.now + DRAIN_LIMIT;
        qed_announce(daemon, QED_DAEMON_STOPPING);
    }
    return !daemon->draining ||
           (daemon->stops == 1 && daemon->open_requests > 0 && daemon->clock.now < *drain_end);
}

bool qed_daemon_run(qed_daemon *daemon, GError **error)
{
    bool sound = true;
    for (gint64 next_tick = 0, drain_end = 0; sound && goes_on(daemon, &drain_end);) {
        wait_until(daemon, next_tick);
        qed_read_mail(daemon);
        qed_requests_expire(daemon);
        if (daemon->clock.now >= next_tick) {
            next_tick = daemon->clock.now + TICK;
            tick(daemon);
        }
        follow_changes(daemon);
        qed_dispatch(daemon);
        daemon->tally.counts[QED_COUNT_FAILED_HANDSHAKES] +=
            qed_listeners_guard(&daemon->listeners);
        sound = daemon->ready || daemon->plan_is_stale || check_start(daemon, error);
    }
    qed_requests_refuse_all(daemon);
    return sound;
}
