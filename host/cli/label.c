#include "host/cli/commands.h"
#include "host/cli/label_options.h"

static const qed_usage usage = {
    .operands = "-s SRC -t MT -p PE -o PREFIX",
    .summary =
        "Computes training labels from post-edits, by the rules of the WMT shared tasks.\n\n"
        "The three files have one segment a line. The result is a set for 'qed train' and\n"
        "'qed eval': PREFIX.src, .mt and .pe hold the words, PREFIX.hter the share of edits,\n"
        "PREFIX.tags OK or BAD for each MT word and gap, and PREFIX.source_tags the same for\n"
        "each source word. Source tags need links between source and post-edit words; without\n"
        "-a they are learnt from the input, which works best from a few thousand lines on.",
    .examples = "Examples:\n"
                "  qed label -s jobs.en -t jobs.mt.de -p jobs.edited.de -o train\n"
                "  qed label -s dev.src -t dev.mt -p dev.pe --pretokenized -a dev.links -o gold\n"
                "  zcat big.mt.gz | qed label -s big.en -t - -p big.de --no-source-tags -o big\n",
};

bool qed_command_label(int argc, char **argv, GError **error)
{
    g_auto(qed_label_options) options = {0};
    const GOptionEntry own[] = {
        {"src", 's', 0, G_OPTION_ARG_FILENAME, &options.src, "The source sentences", "SRC"},
        {"mt", 't', 0, G_OPTION_ARG_FILENAME, &options.mt, "Their machine translations", "MT"},
        {"pe", 'p', 0, G_OPTION_ARG_FILENAME, &options.pe, "The post-edits of those", "PE"},
        {0},
    };
    qed_label_job job;
    if (!qed_parse_label_options(&usage, own, argc, argv, &options, &job, error))
        return false;
    if (!job.mt_path)
        return qed_fail(error, QED_ERROR_USAGE, "expected %s", usage.operands);
    return qed_label(&job, error);
}
