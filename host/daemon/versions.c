#include "host/daemon/versions.h"

#include "host/daemon/routes.h"
#include "host/net/bell.h"

// Opening means hashing, so it has a thread of its own.
typedef struct qed_reload {
    GThread *thread;
    atomic_bool done;
    GPtrArray *opened, *failures;
} reload;

static void add(qed_daemon *daemon, qed_served *served, qed_served_state state)
{
    served->state = state;
    served->has_precision = daemon->options.precision_chosen;
    served->precision = daemon->options.precision;
    g_ptr_array_add(daemon->served, served);
    daemon->plan_is_stale = true;
}

static qed_served *find(const qed_daemon *daemon, const char *argument, qed_served_state state)
{
    for (unsigned i = 0; i < daemon->served->len; i++) {
        qed_served *served = daemon->served->pdata[i];
        if (served->state == state && g_str_equal(served->argument, argument))
            return served;
    }
    return NULL;
}

bool qed_versions_open(qed_daemon *daemon, GError **error)
{
    for (char *const *name = daemon->options.models; *name; name++) {
        if (find(daemon, *name, QED_CURRENT))
            continue;
        qed_served *served = qed_served_open(*name, error);
        if (!served)
            return false;
        add(daemon, served, QED_CURRENT);
    }
    return true;
}

static void *open_again(void *data)
{
    const qed_daemon *daemon = data;
    for (char *const *name = daemon->options.models; *name; name++) {
        GError *failure = NULL;
        qed_served *served = qed_served_open(*name, &failure);
        if (served)
            g_ptr_array_add(daemon->reload->opened, served);
        else
            g_ptr_array_add(daemon->reload->failures, failure);
    }
    daemon->reload->done = true;
    qed_bell_ring(daemon->bell);
    return NULL;
}

static void start_reload(qed_daemon *daemon)
{
    qed_announce(daemon, QED_DAEMON_RELOADING);
    daemon->reload = g_new(reload, 1);
    *daemon->reload = (reload){
        .opened = g_ptr_array_new_with_free_func((GDestroyNotify)qed_served_free),
        .failures = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free),
    };
    daemon->reload->thread = g_thread_new("reload", open_again, daemon);
}

static void end_reload(qed_daemon *daemon)
{
    g_thread_join(daemon->reload->thread);
    g_ptr_array_unref(daemon->reload->opened);
    g_ptr_array_unref(daemon->reload->failures);
    g_free(g_steal_pointer(&daemon->reload));
}

static void retire(qed_daemon *daemon, qed_served *served)
{
    served->state = QED_GONE;
    daemon->plan_is_stale = true;
}

static void offer(qed_daemon *daemon, qed_served *fresh)
{
    qed_served *coming = find(daemon, fresh->argument, QED_COMING);
    if (coming)
        retire(daemon, coming);
    if (!g_str_equal(find(daemon, fresh->argument, QED_CURRENT)->fingerprint, fresh->fingerprint)) {
        add(daemon, fresh, QED_COMING);
        return;
    }
    qed_report_notice(daemon->options.observer, "%s has not changed", fresh->argument);
    qed_served_free(fresh);
}

static void take_reload(qed_daemon *daemon)
{
    const reload *done = daemon->reload;
    for (unsigned i = 0; i < done->failures->len; i++)
        qed_report_notice(daemon->options.observer, "cannot reload: %s; keeping the old version",
                          ((const GError *)done->failures->pdata[i])->message);
    while (done->opened->len > 0)
        offer(daemon, g_ptr_array_steal_index(done->opened, 0));
    end_reload(daemon);
    qed_announce(daemon, QED_DAEMON_READY);
}

bool qed_served_is_ready(const qed_daemon *daemon, const qed_served *served)
{
    for (unsigned i = 0; i < served->units->len; i++)
        if (!qed_unit_is_ready(daemon, served->units->pdata[i]))
            return false;
    return true;
}

const char *qed_served_problem(const qed_served *served)
{
    for (unsigned i = 0; i < served->units->len; i++)
        if (((const qed_unit *)served->units->pdata[i])->problem)
            return ((const qed_unit *)served->units->pdata[i])->problem;
    return NULL;
}

static bool was_refused(const qed_daemon *daemon, const qed_served *served)
{
    for (unsigned h = 0; h < daemon->hands->len; h++)
        for (unsigned u = 0; u < served->units->len; u++)
            if (qed_hand_refusal(daemon->hands->pdata[h], served->units->pdata[u]))
                return true;
    return false;
}

// Where there is no room for both versions, new requests wait until the old one has finished. Where
// neither can run, as without workers, the new one is yet to be tried.
static void consider(qed_daemon *daemon, qed_served *coming)
{
    const char *problem = qed_served_problem(coming);
    qed_served *current = find(daemon, coming->argument, QED_CURRENT);
    if (problem && (coming->broke_workers || was_refused(daemon, coming))) {
        qed_report_notice(daemon->options.observer, "cannot reload %s: %s; keeping the old version",
                          coming->argument, problem);
        retire(daemon, coming);
    } else if (problem ? !qed_served_problem(current) : qed_served_is_ready(daemon, coming)) {
        current->state = QED_GOING;
        coming->state = QED_CURRENT;
        daemon->tally.counts[QED_COUNT_RELOADS]++;
        qed_report_notice(daemon->options.observer, "reloaded %s", coming->argument);
    }
}

static bool has_routes(const qed_daemon *daemon, const qed_served *served)
{
    for (unsigned i = 0; i < daemon->routes->len; i++)
        if (((const qed_route *)daemon->routes->pdata[i])->unit->served == served)
            return true;
    return false;
}

void qed_versions_advance(qed_daemon *daemon)
{
    if (daemon->reload && daemon->reload->done)
        take_reload(daemon);
    if (!daemon->reload && daemon->ready && !daemon->draining && daemon->reload_wanted) {
        daemon->reload_wanted = false;
        start_reload(daemon);
    }
    for (unsigned i = daemon->served->len; i-- > 0;) {
        qed_served *served = daemon->served->pdata[i];
        if (served->state == QED_COMING && !daemon->plan_is_stale)
            consider(daemon, served);
        else if (served->state == QED_GOING && served->requests == 0)
            retire(daemon, served);
        else if (served->state == QED_GONE && !has_routes(daemon, served))
            g_ptr_array_remove_index(daemon->served, i);
    }
}

void qed_versions_clear(qed_daemon *daemon)
{
    if (daemon->reload)
        end_reload(daemon);
    g_ptr_array_set_size(daemon->served, 0);
}
