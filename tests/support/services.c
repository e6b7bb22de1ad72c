#include "tests/support/services.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static GArray *running; // of GPid

int enter_scratch_with_services(void **state)
{
    const int failed = enter_scratch_with_model(state);
    running = g_array_new(false, false, sizeof(GPid));
    g_setenv("XDG_RUNTIME_DIR", *state, true);
    return failed;
}

int leave_scratch_with_services(void **state)
{
    while (running->len > 0)
        stop_service(g_array_index(running, GPid, 0), SIGKILL);
    g_array_unref(running);
    return leave_scratch(state);
}

static void die_with_test(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GPid start_service(const char *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *folder = g_path_get_dirname(QED_PROGRAM);
    g_autofree char *script = g_strdup_printf("PATH=$0:$PATH; exec 2>>%s %s", log, command);
    write_text(log, "");
    GPid pid = 0;
    assert_true(g_spawn_async(NULL, (char *[]){"/bin/sh", "-c", script, folder, NULL}, NULL,
                              G_SPAWN_DO_NOT_REAP_CHILD, die_with_test, NULL, &pid, NULL));
    g_array_append_val(running, pid);
    return pid;
}

static bool has_ended(GPid pid)
{
    siginfo_t end = {0};
    return waitid(P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == pid;
}

GPid start_daemon(const char *arguments)
{
    const GPid pid = start_service("daemon.log", "qed serve --listen d %s", arguments);
    await(file_has("daemon.log", ": ready\n") || has_ended(pid));
    g_autofree char *log = read_text("daemon.log");
    assert_contains(log, ": ready\n");
    return pid;
}

int await_exit(GPid pid)
{
    int status = 0;
    await(waitpid(pid, &status, WNOHANG) == pid);
    for (unsigned i = 0; i < running->len; i++)
        if (g_array_index(running, GPid, i) == pid)
            g_array_remove_index(running, i);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int stop_service(GPid pid, int signal)
{
    assert_int_equal(kill(pid, signal), 0);
    return await_exit(pid);
}

void pause_or_fail(gint64 since, const char *condition)
{
    const gint64 waited = g_get_monotonic_time() - since;
    if (waited > 2 * G_TIME_SPAN_MINUTE) {
        g_auto(outcome) logs = run_shell("tail -n 20 *.log");
        print_error("%s", logs.out);
        fail_msg("still not true: %s", condition);
    }
    g_usleep(CLAMP(waited / 8, G_TIME_SPAN_MILLISECOND, 100 * G_TIME_SPAN_MILLISECOND));
}

bool file_has(const char *path, const char *text)
{
    g_autofree char *content = NULL;
    return g_file_get_contents(path, &content, NULL, NULL) && strstr(content, text);
}

char *logged_after(const char *path, const char *lead)
{
    g_autofree char *log = read_text(path);
    assert_contains(log, lead);
    const char *start = strstr(log, lead) + strlen(lead);
    return g_strndup(start, strcspn(start, "\n"));
}

qed_client *connect_client(void)
{
    qed_client_options options = {.patience = 120, .first_patience = 120};
    assert_true(qed_find_daemon("d", NULL, NULL, &options.daemon, NULL));
    return qed_client_new(&options, NULL);
}

json_t *daemon_status(void)
{
    g_autoptr(qed_client) client = connect_client();
    g_autoptr(GError) error = NULL;
    json_t *status = qed_client_status(client, &error);
    assert_no_error(error);
    return status;
}

json_t *json_at(json_t *value, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    for (char **step = steps; *step; step++)
        value = json_is_array(value) ? json_array_get(value, g_ascii_strtoull(*step, NULL, 10))
                                     : json_object_get(value, *step);
    return value;
}

double status_number(const char *path)
{
    g_autoptr(json_t) status = daemon_status();
    const json_t *value = json_at(status, path);
    return json_is_array(value) ? (double)json_array_size(value) : json_number_value(value);
}

bool status_is(const char *path, const char *text)
{
    g_autoptr(json_t) status = daemon_status();
    return g_strcmp0(json_string_value(json_at(status, path)), text) == 0;
}

static int count_ready(json_t *routes)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(routes); i++) {
        json_t *route = json_array_get(routes, i);
        count += g_str_equal(json_string_value(json_at(route, "state")), "ready") &&
                 json_is_false(json_at(route, "superseded"));
    }
    return count;
}

int ready_routes(void)
{
    g_autoptr(json_t) status = daemon_status();
    const json_t *models = json_at(status, "models");
    int count = 0;
    for (size_t m = 0; m < json_array_size(models); m++) {
        const json_t *members = json_at(json_array_get(models, m), "members");
        for (size_t i = 0; i < json_array_size(members); i++)
            count += count_ready(json_at(json_array_get(members, i), "routes"));
    }
    return count;
}

resources resources_of(GPid pid)
{
    g_autofree char *status = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *files = g_strdup_printf("/proc/%d/fd", pid);
    g_autofree char *kib = logged_after(status, "RssAnon:");
    resources used = {g_ascii_strtod(kib, NULL) / 1024, 0};
    g_autoptr(GDir) entries = g_dir_open(files, 0, NULL);
    while (g_dir_read_name(entries))
        used.open_files++;
    return used;
}

static void append_words(GString *text, GRand *random, int count)
{
    static const char *const words[] = {"the", "bank", "Tür,", "😀", "Fahrkarten", "und", "42", "."};
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, " %s",
                               words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
}

void write_varied_pairs(const char *path, int count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 1; i <= count; i++) {
        const int words = i % 1000 == 20 ? 700 : g_rand_int_range(random, 1, 8);
        g_string_append_printf(text, "{\"id\": %d, \"src\": \"No %d", i, i);
        append_words(text, random, i % 40 == 7 ? 0 : words);
        g_string_append(text, "\", \"mt\": \"");
        if (i % 40 == 7)
            g_string_append_printf(text, "No %d", i);
        else if (i % 40 != 11)
            append_words(text, random, words);
        g_string_append(text, "\"}\n");
    }
    write_text(path, text->str);
}
