#include "host/base/home.h"

#include <glib.h>

const char *qed_home(void)
{
    const char *chosen = g_getenv("QED_HOME");
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "qed", NULL);
    return g_intern_string(chosen && *chosen ? chosen : usual);
}
