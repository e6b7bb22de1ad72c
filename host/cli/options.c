#include "host/cli/cli.h"

#include <string.h>

// GLib leaves "--" among the operands if one after it starts with a dash.
static void drop_separator(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++)
        if (strcmp(argv[i], "--") == 0) {
            memmove((void *)&argv[i], (void *)&argv[i + 1], sizeof *argv * (size_t)(*argc - i));
            (*argc)--;
            return;
        }
}

bool qed_parse_options(const qed_usage *usage, const GOptionEntry *options,
                       const GOptionEntry *more, int *argc, char ***argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_add_main_entries(context, options, NULL);
    if (more)
        g_option_context_add_main_entries(context, more, NULL);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, argc, argv, &cause))
        return qed_fail(error, QED_ERROR_USAGE, "%s", cause->message);
    drop_separator(argc, *argv);
    if (*argc - 1 < usage->min_operands)
        return qed_fail(error, QED_ERROR_USAGE, "expected %s", usage->operands);
    if (*argc - 1 > usage->max_operands)
        return qed_fail(error, QED_ERROR_USAGE, "unexpected argument '%s'",
                        (*argv)[usage->max_operands + 1]);
    return true;
}

bool qed_parse_choice(const char *option, const char *value, const char *const *names, int count,
                      int *chosen, GError **error)
{
    if (!value)
        return true;
    g_autoptr(GString) known = g_string_new(NULL);
    for (*chosen = 0; *chosen < count; ++*chosen) {
        if (g_ascii_strcasecmp(value, names[*chosen]) == 0)
            return true;
        const char *lead = *chosen == 0 ? "" : *chosen + 1 < count ? ", " : " or ";
        g_string_append_printf(known, "%s%s", lead, names[*chosen]);
    }
    return qed_fail(error, QED_ERROR_USAGE, "%s takes %s, not '%s'", option, known->str, value);
}
