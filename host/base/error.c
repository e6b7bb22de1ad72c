#include "host/base/error.h"

#include <errno.h>

GQuark qed_error_quark(void)
{
    return g_quark_from_static_string("qed");
}

bool qed_fail(GError **error, qed_error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(QED_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

bool qed_fail_errno(GError **error, const char *action, const char *path)
{
    return qed_fail(error, QED_ERROR_SYSTEM, "cannot %s %s: %s", action, path, g_strerror(errno));
}
