// What most tests need: cmocka, scratch files, and the real program.
#pragma once

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// Unlike cmocka's own comparison, this fails on NaN.
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_no_error(error) assert_string_equal((error) ? (error)->message : "", "")

void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

// cmocka fixtures: work in a new, empty folder, and remove it afterwards.
int enter_scratch(void **state);
int leave_scratch(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

void write_text(const char *path, const char *text);
void write_bytes(const char *path, const void *bytes, size_t length);
char *read_text(const char *path);

// The path of a file of the optional public data beside the checkout. Skips the test without it.
char *shared_data(const char *name);

typedef struct {
    int status;
    char *out, *err;
} outcome;

// Runs a shell command in which `qed` is the program just built.
outcome run_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
void outcome_clear(outcome *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome, outcome_clear)
