#include "host/base/observer.h"

void qed_report_progress(const qed_observer *observer, const char *task, double fraction,
                         double done, const char *unit)
{
    if (observer && observer->progress)
        observer->progress(observer->context, task, fraction, done, unit);
}

void qed_report_notice(const qed_observer *observer, const char *format, ...)
{
    if (!observer || !observer->notice)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    observer->notice(observer->context, message);
}
