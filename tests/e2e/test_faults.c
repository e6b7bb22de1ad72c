// Kills, freezes and cuts off workers while a job runs: test_faults [FAULTS SEGMENTS [SEED]].
//
// The test moves into a network namespace of its own, and gives each worker another, on a bridge.
#include "tests/support/services.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DAEMON "10.77.0.1"
#define WORKER_TIMEOUT 0.5

enum { WORKERS = 4, LONGEST_PAUSE_MS = 400, MOST_GROWTH_MIB = 8 };
typedef enum { FREEZE, CUT, KILL, FAULT_KINDS } fault_kind;

static struct {
    int faults, segments;
    unsigned seed;
    bool isolated;
} given = {3, 1500, 1, false};

typedef struct {
    GPid holder; // of its namespace
    GPid worker;
} host;

typedef struct {
    int victim;
    fault_kind kind;
} fault;

static bool write_setting(const char *path, const char *text)
{
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    const bool written = file >= 0 && write(file, text, strlen(text)) > 0;
    close(file);
    return written;
}

static bool enter_namespace(void)
{
    g_autofree char *user = g_strdup_printf("0 %u 1", getuid());
    g_autofree char *group = g_strdup_printf("0 %u 1", getgid());
    g_autofree char *path = g_strconcat(g_getenv("PATH"), ":/usr/sbin:/sbin", NULL);
    g_setenv("PATH", path, true);
    return unshare(CLONE_NEWNET) == 0 || (unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
                                          write_setting("/proc/self/setgroups", "deny") &&
                                          write_setting("/proc/self/uid_map", user) &&
                                          write_setting("/proc/self/gid_map", group));
}

static void run(const char *format, ...) G_GNUC_PRINTF(1, 2);
static void run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    assert_prints(command, "");
}

static void start_worker(host *hosts, int i)
{
    g_autofree char *log = g_strdup_printf("worker%d.log", i);
    hosts[i].worker = start_service(
        log,
        "nsenter --preserve-credentials -n -t %d env POCL_MAX_PTHREAD_COUNT=1 qed worker "
        "--connect $WORKERS --key node%d.key --server-key daemon.pub",
        hosts[i].holder, i);
}

static void add_host(host *hosts, int i)
{
    const GPid holder = hosts[i].holder =
        start_service("holder.log", "unshare -n sh -c 'echo made >&2; exec sleep infinity'");
    await(file_has("holder.log", "made"));
    run("set -e; ip link add port%d type veth peer name eth0 netns %d;"
        "ip link set port%d master farm up; nsenter --preserve-credentials -n -t %d sh -ec "
        "'ip address add 10.77.0.%d/24 dev eth0; ip link set eth0 up';"
        "qed keygen node%d; cat node%d.pub >>workers",
        i, holder, i, holder, 10 + i, i, i);
    start_worker(hosts, i);
}

static GPid build_farm(host *hosts, const char *partition)
{
    // A fixed hardware address stays valid in the hosts' caches whichever port is cut.
    run("set -e; ip link set lo up; ip -o link | grep -o 'port[0-9]*\\|farm' | while read -r old;"
        "do ip link delete dev $old || true; done;"
        "ip link add name farm address 02:00:00:00:00:01 type bridge;"
        "ip address add " DAEMON "/24 dev farm; ip link set dev farm up;"
        "qed keygen daemon; : >workers");
    g_autofree char *arguments = g_strdup_printf(
        "-m m --workers 0 --partition %s --worker-timeout %g --wait 600 --listen-workers " DAEMON
        ":0 --key daemon.key --allow-workers workers",
        partition, WORKER_TIMEOUT);
    const GPid daemon = start_daemon(arguments);
    g_autofree char *address = logged_after("daemon.log", "workers: tcp://");
    g_setenv("WORKERS", address, true);
    for (int i = 0; i < WORKERS; i++) {
        add_host(hosts, i);
        await(status_is("state", "ready")); // so that only the first compiles kernels
    }
    return daemon;
}

static void inflict(const host *hosts, fault f)
{
    if (f.kind == CUT)
        run("ip link set port%d nomaster", f.victim);
    else if (f.kind == FREEZE)
        kill(hosts[f.victim].worker, SIGSTOP);
    else // any other status would be a worker that had ended by itself
        assert_int_equal(stop_service(hosts[f.victim].worker, SIGKILL), 128 + SIGKILL);
}

static void heal(host *hosts, fault f)
{
    if (f.kind == CUT)
        run("ip link set port%d master farm", f.victim);
    else if (f.kind == FREEZE)
        kill(hosts[f.victim].worker, SIGCONT);
    else
        start_worker(hosts, f.victim);
}

// Writes the `part`th share of the lines.
static void feed(int pipe, char **lines, int part)
{
    const gint64 total = given.segments;
    for (gint64 i = total * part / given.faults; i < total * (part + 1) / given.faults; i++)
        assert_true(dprintf(pipe, "%s\n", lines[i]) > 0);
}

static void sleep_up_to(GRand *random, int milliseconds)
{
    g_usleep(G_TIME_SPAN_MILLISECOND * g_rand_int_range(random, 0, milliseconds));
}

// Two faults overlap. Some end before the daemon notices them, and some after. Returns the daemon's
// resources after a quarter of them.
static resources rage(host *hosts, GPid daemon, int pipe)
{
    g_autofree char *text = read_text("in");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(given.seed);
    resources warm = {0};
    fault last = {0, FREEZE};
    // However loaded the machine is, the first fault is sure to be noticed.
    inflict(hosts, last);
    feed(pipe, lines, 0);
    await(status_number("counts/workers_lost") > 0);
    for (int i = 1; i < given.faults; i++) {
        const fault next = {
            (last.victim + g_rand_int_range(random, 1, WORKERS)) % WORKERS,
            i < FAULT_KINDS ? i : g_rand_int_range(random, 0, FAULT_KINDS),
        };
        if (i == MAX(given.faults / 4, 1))
            warm = resources_of(daemon);
        feed(pipe, lines, i);
        sleep_up_to(random, 20);
        inflict(hosts, next);
        sleep_up_to(random, LONGEST_PAUSE_MS);
        heal(hosts, last);
        sleep_up_to(random, LONGEST_PAUSE_MS);
        last = next;
    }
    heal(hosts, last);
    return warm;
}

static void survive(const char *partition)
{
    if (!given.isolated)
        skip();
    write_varied_pairs("in", given.segments);
    run("qed score -m m in -o expected.jsonl");
    host hosts[WORKERS];
    const GPid daemon = build_farm(hosts, partition);
    await(status_number("workers") == WORKERS && status_is("state", "ready"));
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const GPid client = start_service("client.log", "qed score --server d - <pipe >out.jsonl");
    const int pipe = open("pipe", O_WRONLY | O_CLOEXEC);
    const resources warm = rage(hosts, daemon, pipe);
    close(pipe);
    assert_int_equal(await_exit(client), 0);
    assert_prints("cmp out.jsonl expected.jsonl", "");

    await(status_number("workers") == WORKERS);
    await(resources_of(daemon).open_files <= warm.open_files + 2 * WORKERS);
    const resources end = resources_of(daemon);
    print_message("%d faults, %.0f workers lost, %.0f of %.0f segments run again; the daemon went "
                  "from %.1f to %.1f MiB and from %u to %u files\n",
                  given.faults, status_number("counts/workers_lost"),
                  status_number("counts/segments_retried"), status_number("counts/segments"),
                  warm.resident_mib, end.resident_mib, warm.open_files, end.open_files);
    assert_near(status_number("counts/segments"), given.segments, 0);
    assert_true(end.resident_mib < warm.resident_mib + MOST_GROWTH_MIB);
}

static void replicas_lose_repeat_and_reorder_nothing(G_GNUC_UNUSED void **state)
{
    survive("auto");
}

static void nor_do_chains_of_layers(G_GNUC_UNUSED void **state)
{
    survive("layers");
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        given.faults = (int)g_ascii_strtoull(argv[1], NULL, 10);
        given.segments = (int)g_ascii_strtoull(argv[2], NULL, 10);
        given.seed = argc > 3 ? g_ascii_strtoull(argv[3], NULL, 10) : given.seed;
    }
    given.isolated = enter_namespace();
    if (!given.isolated && argc > 2) {
        print_error("this user may not make network namespaces\n");
        return 1;
    }
    const struct CMUnitTest tests[] = {
        service_test(replicas_lose_repeat_and_reorder_nothing),
        service_test(nor_do_chains_of_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
