// For tests of `qed train`.
#pragma once

#include "tests/support/scores.h"

#define SCORE "qed score -s test.src -t test.mt --pretokenized --precision f32 "
#define UNMOVED " --epochs 0.1 --rate 0 --head-rate 0 "

// Sets of outputs.
enum { GAPS = 1 << QED_GAPS, EVERYTHING = (1 << QED_OUTPUTS) - 1 };

// Returns the standard error of a command that must succeed.
char *notices_of(const char *command);
void train(const char *command);

// The Pearson or MCC of one output, from what `qed eval --json` printed.
double figure_in(const json_t *rows, int output);
// Such rows for the model on the set `test`. Options may follow its name.
json_t *evaluation_of(const char *model);
// There the model gets just the `wanted` outputs right.
void assert_knows(const char *model, unsigned wanted);

// `command` trains the model `out`. Killed three times, each after two evaluations, it still ends
// with the same bytes.
void assert_resumes(const char *command);
