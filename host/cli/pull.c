#include "host/cli/commands.h"
#include "host/hub/hub.h"

#include <stdio.h>

static const char DEFAULT_ENCODER[] = "FacebookAI/xlm-roberta-base";

static const qed_usage usage = {
    .operands = "[NAME]",
    .summary =
        "Downloads an encoder into the Hugging Face cache, verifies it and prints its folder.\n"
        "NAME is a name on the hub, or a local folder to check; without it, the default\n"
        "model's encoder. An interrupted download resumes, and a damaged file is replaced.\n"
        "No other command uses the network to get a model.",
    .examples = "Examples:\n"
                "  qed pull\n"
                "  qed pull sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2\n"
                "  HF_HOME=/data/models qed pull FacebookAI/xlm-roberta-large\n\n"
                "HF_HOME or HF_HUB_CACHE moves the cache, HF_ENDPOINT names a mirror, HF_TOKEN\n"
                "opens private models, and HF_HUB_OFFLINE=1 only verifies what is there.\n",
    .max_operands = 1,
};

bool qed_command_pull(int argc, char **argv, GError **error)
{
    g_autofree char *revision = NULL;
    const GOptionEntry options[] = {
        {"revision", 0, 0, G_OPTION_ARG_STRING, &revision,
         "A commit, branch or tag (default: main)", "R"},
        {0},
    };
    if (!qed_parse_options(&usage, options, NULL, &argc, &argv, error))
        return false;
    const char *name = argc > 1 ? argv[1] : DEFAULT_ENCODER;
    g_autofree char *folder = qed_hub_pull(name, revision, qed_console(), error);
    if (!folder)
        return false;
    qed_console_clear();
    puts(folder);
    return true;
}
