#include "host/cli/status.h"

#include "host/cli/commands.h"
#include "host/cli/service.h"
#include "host/client/client.h"

#include <stdio.h>

static const qed_usage usage = {
    .summary = "Shows a daemon's models, where their layers run, its workers, chips and counts.",
    .examples =
        "Examples:\n"
        "  qed status\n"
        "  qed status --server tcp://farm:7700 --key me.key --server-key daemon.pub --json\n",
};

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_each(const json_t *object, const char *key, void (*print)(const json_t *, size_t))
{
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        print(json_array_get(list, i), i);
}

static void print_stage(const json_t *stage, size_t index)
{
    printf("%sworker %.0f (layers %.0f-%.0f)", index > 0 ? " -> " : "", number_in(stage, "worker"),
           number_in(stage, "first_layer"), number_in(stage, "last_layer"));
}

static void print_route(const json_t *route, G_GNUC_UNUSED size_t index)
{
    const json_t *stages = json_object_get(route, "stages");
    printf("    %-9s", text_in(route, "state"));
    if (json_array_size(stages) == 1)
        printf("worker %.0f (whole)", number_in(json_array_get(stages, 0), "worker"));
    else
        print_each(route, "stages", print_stage);
    putchar('\n');
}

static void print_member(const json_t *member, size_t index)
{
    const char *problem = text_in(member, "problem");
    printf("  member %zu%s%s\n", index + 1, *problem ? " cannot run: " : "", problem);
    print_each(member, "routes", print_route);
}

static void print_model(const json_t *model, G_GNUC_UNUSED size_t index)
{
    const char *precision = text_in(model, "precision");
    printf("\nmodel %s (%s version, %s)%s%s\n", text_in(model, "argument"),
           text_in(model, "version"), text_in(model, "fingerprint"), *precision ? " in " : "",
           precision);
    print_each(model, "members", print_member);
}

static void print_worker(const json_t *worker, size_t index)
{
    const char *fault = text_in(worker, "fault");
    printf("%sworker %.0f: %s%s%s\n", index == 0 ? "\n" : "", number_in(worker, "number"),
           text_in(worker, "state"), *fault ? ", since " : "", fault);
    printf("  %s, process %.0f, %s\n", text_in(worker, "host"), number_in(worker, "pid"),
           text_in(worker, "device"));
    printf("  %.0f MiB, %.0f GFLOP/s, %.0f segments\n", number_in(worker, "memory") / QED_MIB,
           number_in(worker, "gflops"), number_in(worker, "segments"));
}

static void print_counts(const char *title, json_t *counts)
{
    const char *lead = title;
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        const double count = json_number_value(json_object_iter_value(at));
        g_autofree char *name = g_strdelimit(g_strdup(json_object_iter_key(at)), "_", ' ');
        if (count > 0) {
            printf("%s  %-18s %.0f\n", lead, name, count);
            lead = "";
        }
    }
}

void qed_print_chip(const json_t *chip)
{
    g_autofree char *cause = g_strdelimit(g_strdup(text_in(chip, "last_reset")), "_", ' ');
    printf("  %s, up for %.0f s, last reset: %s\n", text_in(chip, "board"),
           number_in(chip, "uptime_seconds"), cause);
    if (*text_in(chip, "model"))
        printf("  model %s in slot %s, generation %.0f\n", text_in(chip, "model"),
               text_in(chip, "slot"), number_in(chip, "generation"));
    else
        printf("  no model that works\n");
    printf("  host %s; at most %.0f bytes of stack\n", text_in(chip, "host"),
           number_in(chip, "stack_bytes"));
    print_counts("", json_object_get(chip, "counts"));
}

static void print_port(const json_t *chip, G_GNUC_UNUSED size_t index)
{
    printf("\nchip at %s: %s\n", text_in(chip, "device"), text_in(chip, "state"));
    if (json_object_get(chip, "counts"))
        qed_print_chip(chip);
}

void qed_print_json(const json_t *status)
{
    if (json_dumpf(status, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) == 0)
        putchar('\n');
}

static void print_status(const json_t *status)
{
    printf("qed %s, %s, up for %.0f s\n", text_in(status, "qed"), text_in(status, "state"),
           number_in(status, "uptime_seconds"));
    print_each(status, "models", print_model);
    print_each(status, "workers", print_worker);
    print_each(status, "chips", print_port);
    print_counts("\nwaiting\n", json_object_get(status, "queue"));
    print_counts("\nso far\n", json_object_get(status, "counts"));
    print_counts("\nrefused\n", json_object_get(status, "refusals"));
}

bool qed_command_status(int argc, char **argv, GError **error)
{
    g_autofree char *server = NULL;
    g_auto(qed_key_options) keys = {0};
    gboolean as_json = false;
    qed_client_options options = {.patience = 5};
    const GOptionEntry entries[] = {
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &server,
         "The daemon's address (default: " QED_OWN_DAEMON ", your own)", "ADDR"},
        QED_KEY_ENTRIES(&keys),
        {"wait", 0, 0, G_OPTION_ARG_DOUBLE, &options.patience, "For an answer (default: 5)",
         "SECONDS"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    if (!qed_parse_options(&usage, entries, NULL, &argc, &argv, error) ||
        !qed_check_seconds("--wait", options.patience, 0.1, error) ||
        !qed_find_daemon(server ? server : QED_OWN_DAEMON, keys.key, keys.server_key,
                         &options.daemon, error))
        return false;
    options.first_patience = options.patience;
    g_autoptr(qed_client) client = qed_client_new(&options, error);
    g_autoptr(json_t) status = client ? qed_client_status(client, error) : NULL;
    if (!status)
        return false;
    (as_json ? qed_print_json : print_status)(status);
    return true;
}
