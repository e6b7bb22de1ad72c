#include "host/cli/commands.h"
#include "host/net/keys.h"

static const qed_usage usage = {
    .operands = "NAME",
    .summary =
        "Makes a pair of keys for a daemon, a worker or a client: NAME.key, which stays secret,\n"
        "and NAME.pub, which goes to the other side. It never replaces a key.",
    .examples = "Examples:\n"
                "  qed keygen daemon\n"
                "  qed keygen alice && cat alice.pub >>clients.list\n",
    .min_operands = 1,
    .max_operands = 1,
};

bool qed_command_keygen(int argc, char **argv, GError **error)
{
    if (!qed_parse_options(&usage, (GOptionEntry[]){{0}}, NULL, &argc, &argv, error) ||
        !qed_make_keys(argv[1], error))
        return false;
    qed_report_notice(qed_console(), "wrote %s.key, which is secret, and %s.pub", argv[1], argv[1]);
    return true;
}
