// For tests of `qed score` with the tiny model.
#pragma once

#include "host/base/json.h"
#include "tests/support/expect.h"
#include "tests/support/tiny_model.h"

// A cmocka fixture: a scratch folder with the tiny `encoder`, the model `m` and three pairs in
// `in.tsv`.
int enter_scratch_with_model(void **state);
#define model_test(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, enter_scratch_with_model, leave_scratch)

// The JSONL rows that a shell command prints, as an array. The command must succeed.
json_t *rows_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

double hter_at(const json_t *rows, size_t index);

// A row's HTER and then each of its probabilities, as doubles.
GArray *numbers_at(const json_t *rows, size_t index);
// Between any two such numbers of two runs.
double largest_difference(const json_t *rows, const json_t *others);
