#include "host/cli/commands.h"
#include "host/hub/hub.h"
#include "host/models/store.h"

#include <stdio.h>

static const qed_usage usage = {
    .operands = "[NAME]",
    .summary =
        "Downloads an encoder into the Hugging Face cache, verifies it and prints its folder.\n"
        "NAME is a qed model (default: " QED_DEFAULT_MODEL "), a name on the hub, or an encoder's\n"
        "folder to check. An interrupted download resumes, and a damaged file is replaced.\n"
        "No other command uses the network to get a model.",
    .examples = "Examples:\n"
                "  qed pull\n"
                "  qed pull sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2\n"
                "  HF_HOME=/data/models qed pull FacebookAI/xlm-roberta-large\n\n"
                "HF_HOME or HF_HUB_CACHE moves the cache, HF_ENDPOINT names a mirror, HF_TOKEN\n"
                "opens private models, and HF_HUB_OFFLINE=1 only verifies what is there.\n",
    .max_operands = 1,
};

static bool pull(const char *name, const char *revision, GError **error)
{
    g_autofree char *folder = qed_hub_pull(name, revision, qed_console(), error);
    qed_console_clear();
    if (folder)
        puts(folder);
    return folder != NULL;
}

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
    const char *name = argc > 1 ? argv[1] : QED_DEFAULT_MODEL;
    if (!qed_is_model(name))
        return pull(name, revision, error);
    if (revision)
        return qed_fail(error, QED_ERROR_USAGE, "the model %s fixes its encoder's revision", name);
    g_autoptr(qed_model) model = qed_model_describe(name, error);
    for (unsigned i = 0; model && i < model->members->len; i++) {
        const qed_member *member = model->members->pdata[i];
        if (!member->encoder.name)
            qed_report_notice(qed_console(), "%s needs no download", name);
        else if (!pull(member->encoder.name, member->encoder.revision, error))
            return false;
    }
    return model != NULL;
}
