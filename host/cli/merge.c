#include "host/jobs/merge.h"
#include "host/cli/commands.h"

static const qed_usage usage = {
    .operands = "SHARD...",
    .summary =
        "Joins the outputs of 'qed score --shard', in any order, into what one run would have\n"
        "written. It refuses shards that are missing, doubled, unfinished, changed or of another\n"
        "job. A SHARD is the OUT that it was scored with, or the record OUT.done.",
    .examples = "Examples:\n"
                "  qed merge parts/*.jsonl -o scores.jsonl\n"
                "  qed merge parts/*.done -o predicted\n",
    .min_operands = 1,
    .max_operands = G_MAXINT,
};

bool qed_command_merge(int argc, char **argv, GError **error)
{
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write here, not to standard output",
         "OUT"},
        {0},
    };
    return qed_parse_options(&usage, options, NULL, &argc, &argv, error) &&
           qed_merge_shards(argv + 1, output, qed_console(), error);
}
