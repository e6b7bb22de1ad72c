#include "device/error.h"

GQuark qed_device_error_quark(void)
{
    return g_quark_from_static_string("qed-device");
}

bool qed_device_fail(GError **error, qed_device_error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(QED_DEVICE_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
