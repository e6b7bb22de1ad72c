#include "host/cli/commands.h"
#include "host/net/keys.h"
#include "host/serial/owner.h"

static const qed_usage usage = {
    .operands = "NAME",
    .summary =
        "Makes a pair of keys for a daemon, a worker or a client: NAME.key, which stays secret,\n"
        "and NAME.pub, which goes to the other side. With --chip it makes only NAME.key, with\n"
        "which a chip's owner signs its models. It never replaces a key.",
    .examples = "Examples:\n"
                "  qed keygen daemon\n"
                "  qed keygen alice && cat alice.pub >>clients.list\n"
                "  qed keygen --chip owner\n",
    .min_operands = 1,
    .max_operands = 1,
};

static bool make_owner_key(const char *name, GError **error)
{
    g_autofree char *path = g_strconcat(name, ".key", NULL);
    if (!qed_make_owner_key(path, error))
        return false;
    qed_report_notice(qed_console(), "wrote %s, which is secret", path);
    return true;
}

bool qed_command_keygen(int argc, char **argv, GError **error)
{
    gboolean for_chip = false;
    const GOptionEntry entries[] = {
        {"chip", 0, 0, G_OPTION_ARG_NONE, &for_chip, "Make the key of a chip's owner", NULL},
        {0},
    };
    if (!qed_parse_options(&usage, entries, NULL, &argc, &argv, error))
        return false;
    if (for_chip)
        return make_owner_key(argv[1], error);
    if (!qed_make_keys(argv[1], error))
        return false;
    qed_report_notice(qed_console(), "wrote %s.key, which is secret, and %s.pub", argv[1], argv[1]);
    return true;
}
