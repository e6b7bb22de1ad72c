#include "host/daemon/children.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_DELAY = G_USEC_PER_SEC / 10, LONGEST_DELAY = 30 * G_USEC_PER_SEC };

typedef struct {
    char **arguments;
    GPid pid; // 0 while it is not running
    gint64 due, delay;
    bool expected;
} child;

struct qed_children {
    char **environment;
    const qed_observer *observer;
    unsigned count;
    child all[];
};

qed_children *qed_children_new(const GPtrArray *commands, char **environment, const char *address,
                               const qed_observer *observer)
{
    const unsigned count = commands ? commands->len : 0;
    qed_children *children = g_malloc(sizeof *children + count * sizeof(child));
    *children = (qed_children){g_strdupv(environment), observer, count};
    for (unsigned i = 0; i < count; i++) {
        g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
        g_strv_builder_addv(arguments, commands->pdata[i]);
        g_strv_builder_add_many(arguments, "--connect", address, NULL);
        children->all[i] =
            (child){g_strv_builder_end(arguments), .delay = FIRST_DELAY, .expected = true};
    }
    return children;
}

void qed_children_free(qed_children *children)
{
    if (!children)
        return;
    for (child *each = children->all; each < children->all + children->count; each++) {
        if (each->pid && kill(each->pid, SIGKILL) == 0)
            waitpid(each->pid, NULL, 0);
        g_strfreev(each->arguments);
    }
    g_strfreev(children->environment);
    g_free(children);
}

// In a group of its own, a worker outlives a Ctrl-C for as long as the daemon drains.
static void detach(G_GNUC_UNUSED void *data)
{
    setpgid(0, 0);
    (void)signal(SIGTTOU, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void put_off(const qed_children *children, child *ended, gint64 now, const GError *cause)
{
    qed_report_notice(
        children->observer, "a worker of this machine has ended (%s); next try in %g s",
        cause ? cause->message : "it was told to", (double)ended->delay / G_USEC_PER_SEC);
    ended->pid = 0;
    ended->expected = false;
    ended->due = now + ended->delay;
    ended->delay = MIN(2 * ended->delay, LONGEST_DELAY);
}

static void tend(const qed_children *children, child *each, gint64 now)
{
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (each->pid && waitpid(each->pid, &status, WNOHANG) != 0) {
        g_spawn_check_wait_status(status, &cause);
        put_off(children, each, now, cause);
    } else if (!each->pid && now >= each->due &&
               !g_spawn_async(NULL, each->arguments, children->environment,
                              G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL, &each->pid, &cause)) {
        put_off(children, each, now, cause);
    }
}

void qed_children_tend(qed_children *children, gint64 now)
{
    for (unsigned i = 0; i < children->count; i++)
        tend(children, &children->all[i], now);
}

unsigned qed_children_expected(const qed_children *children)
{
    unsigned expected = 0;
    for (unsigned i = 0; i < children->count; i++)
        expected += children->all[i].expected;
    return expected;
}

static child *find(qed_children *children, GPid pid)
{
    for (unsigned i = 0; pid > 0 && i < children->count; i++)
        if (children->all[i].pid == pid)
            return &children->all[i];
    return NULL;
}

void qed_children_note_joined(qed_children *children, GPid pid)
{
    child *found = find(children, pid);
    if (found)
        found->expected = false;
}

void qed_children_note_sound(qed_children *children, GPid pid)
{
    child *found = find(children, pid);
    if (found)
        found->delay = FIRST_DELAY;
}

void qed_children_kill(qed_children *children, GPid pid)
{
    if (find(children, pid))
        kill(pid, SIGKILL);
}
