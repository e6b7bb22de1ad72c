// Daemons, workers and clients that run beside a test.
#pragma once

#include "host/client/client.h"
#include "tests/support/scores.h"

// A cmocka fixture, as model_test, that also kills what the test has started. The user's own
// daemon lies in the scratch folder.
int enter_scratch_with_services(void **state);
int leave_scratch_with_services(void **state);
#define service_test(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, enter_scratch_with_services, leave_scratch_with_services)

// Starts one shell command, in which `qed` is the program just built. Its standard error goes to
// the file `log`, anew.
GPid start_service(const char *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Starts `qed serve --listen d ARGUMENTS` with the log `daemon.log`, and waits until it is ready.
GPid start_daemon(const char *arguments);
// Waits for its end, and returns the exit status.
int await_exit(GPid pid);
int stop_service(GPid pid, int signal);

// Before a number N and a command: kills that at its Nth fsync().
#define KILLED_AT_SYNC "LD_PRELOAD='" QED_BUILD_DIR "/tests/libkilling_sync.so' KILL_AT_SYNC="

// Fails if the condition is still false after two minutes.
#define await(condition)                                                                           \
    for (gint64 since = g_get_monotonic_time(); !(condition);)                                     \
    pause_or_fail(since, #condition)
void pause_or_fail(gint64 since, const char *condition);

bool file_has(const char *path, const char *text);
// What follows `lead` on its line of a log.
char *logged_after(const char *path, const char *lead);

// Of the daemon at `d`. It gives up on a refusal.
qed_client *connect_client(void);
json_t *daemon_status(void);
// A part of JSON, by a path such as "workers/0/pid"; NULL if there is none.
json_t *json_at(json_t *value, const char *path);
// A number of the status, or the length of a list; 0 if there is none.
double status_number(const char *path);
bool status_is(const char *path, const char *text);
// Those that are ready and in the plan, over all members.
int ready_routes(void);

typedef struct {
    double resident_mib;
    unsigned open_files;
} resources;
resources resources_of(GPid pid);

// JSONL with ids, no two alike. Most are short, some are empty or copied, and a few are long.
void write_varied_pairs(const char *path, int count);
