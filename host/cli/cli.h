// What the commands of the `qed` program share.
#pragma once

#include "host/base/error.h"
#include "host/base/observer.h"

// A command fails by returning an error; main() prints it and chooses the exit status.
typedef bool qed_command(int argc, char **argv, GError **error);

typedef struct {
    const char *operands; // as in the usage line
    const char *summary;
    const char *examples;
    int min_operands, max_operands;
} qed_usage;

// Parses `options`, and `more` unless it is NULL. Leaves only the operands after argv[0].
bool qed_parse_options(const qed_usage *usage, const GOptionEntry *options,
                       const GOptionEntry *more, int *argc, char ***argv, GError **error);

// Sets `chosen` to the position of `value` among `names`. A NULL `value` leaves it as it is.
bool qed_parse_choice(const char *option, const char *value, const char *const *names, int count,
                      int *chosen, GError **error);

// Notices on standard error and, if that is a terminal, a progress bar.
const qed_observer *qed_console(void);
// Takes the progress bar off the screen.
void qed_console_clear(void);
