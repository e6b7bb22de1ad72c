// How long work tells its caller what is going on. The library itself never prints.
#pragma once

#include <glib.h>

// Either callback may be NULL, and so may the observer.
typedef struct {
    // `fraction` runs from 0 to 1, or is negative when the total is unknown. `done` counts `unit`s.
    void (*progress)(void *context, const char *task, double fraction, double done,
                     const char *unit);
    void (*notice)(void *context, const char *message);
    void *context;
} qed_observer;

void qed_report_progress(const qed_observer *observer, const char *task, double fraction,
                         double done, const char *unit);
void qed_report_notice(const qed_observer *observer, const char *format, ...) G_GNUC_PRINTF(2, 3);
