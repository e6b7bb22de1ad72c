#include "host/cli/commands.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

static const struct {
    const char *name;
    qed_command *run;
    const char *summary;
} commands[] = {
    {"score", qed_command_score, "estimate the quality of machine translations"},
    {"merge", qed_command_merge, "join the outputs of a job's shards"},

    {"serve", qed_command_serve, "serve models to many clients, on many devices"},
    {"worker", qed_command_worker, "lend devices to a daemon"},
    {"status", qed_command_status, "show a daemon's plan and workers"},
    {"keygen", qed_command_keygen, "make keys for a daemon, a worker, a client or a chip"},
    {"chip", qed_command_chip, "score through a microcontroller, or update it"},

    {"eval", qed_command_eval, "measure predictions against gold labels"},
    {"label", qed_command_label, "compute training labels from post-edits"},
    {"synth", qed_command_synth, "make labelled training data from a parallel corpus"},

    {"train", qed_command_train, "make a model from labelled translations"},
    {"export", qed_command_export, "make a chip's image of a model"},

    {"pull", qed_command_pull, "download an encoder from the Hugging Face hub"},
    {"models", qed_command_models, "describe models"},
    {"devices", qed_command_devices, "list the OpenCL devices"},
};

static void print_usage(FILE *stream)
{
    (void)fputs("qed estimates how much editing a machine translation needs, and where.\n\n"
                "Usage: qed COMMAND [OPTION...]\n\n",
                stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        (void)fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    (void)fputs("\n'qed COMMAND --help' has options and examples; 'qed --version' the version.\n",
                stream);
}

static int run_command(qed_command *run, int argc, char **argv)
{
    g_autofree char *name = g_strconcat("qed ", argv[0], NULL);
    g_set_prgname(name);
    g_autoptr(GError) error = NULL;
    const bool done = run(argc, argv, &error) &&
                      (fflush(stdout) == 0 || qed_fail_errno(&error, "write", "standard output"));
    qed_console_clear();
    if (done)
        return EXIT_DONE;
    (void)fprintf(stderr, "%s: %s\n", g_get_prgname(), error->message);
    if (!g_error_matches(error, QED_ERROR, QED_ERROR_USAGE))
        return EXIT_FAILED;
    (void)fprintf(stderr, "Try '%s --help'.\n", g_get_prgname());
    return EXIT_WRONG_CALL;
}

int main(int argc, char **argv)
{
    // Arguments and help are UTF-8 in any locale, and numbers always have a decimal point.
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_WRONG_CALL;
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("qed " QED_VERSION);
        return EXIT_DONE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return run_command(commands[i].run, argc - 1, argv + 1);
    (void)fprintf(stderr, "qed: unknown command '%s'\nTry 'qed --help'.\n", argv[1]);
    return EXIT_WRONG_CALL;
}
