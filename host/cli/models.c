#include "host/cli/commands.h"
#include "host/hub/hub.h"
#include "host/models/store.h"
#include "host/scoring/known_answers.h"

#include <stdio.h>
#include <string.h>

static const qed_usage usage = {
    .operands = "[MODEL...]",
    .summary = "Describes the named models, or those that come with qed.",
    .examples = "Examples:\n"
                "  qed models\n"
                "  qed models ./my-model\n"
                "  qed models --record-probe ./my-model\n",
    .max_operands = G_MAXINT,
};

static void print_encoder(const char *model, const qed_member *member)
{
    if (!member->encoder.name) {
        printf("  encoder    none: %s is complete as it is\n",
               member->architecture == QED_CHIP ? "a chip's image" : "CEQE");
        return;
    }
    const qed_encoder_pin *pin = &member->encoder;
    g_autofree char *folder = qed_hub_locate(pin->name, pin->revision, NULL);
    printf("  encoder    %s", pin->name);
    if (!folder && pin->revision)
        printf(" (missing; try 'qed pull %s')", model);
    else if (!folder)
        printf(" (missing)");
    printf("\n");
}

static void print_model(const char *name, const qed_model *model)
{
    printf("%s%s\n  languages ", name,
           strcmp(name, qed_default_model(NULL)) == 0 ? " (default)" : "");
    for (unsigned i = 0; i < model->pairs->len; i++)
        printf(" %s", (const char *)model->pairs->pdata[i]);
    printf("%s\n", model->pairs->len > 0 ? "" : " not stated");
    for (unsigned i = 0; i < model->members->len; i++)
        print_encoder(name, model->members->pdata[i]);
    for (int precision = 0; precision < QED_PRECISIONS; precision++) {
        const qed_fidelity *f = &model->fidelity[precision];
        if (f->pairs > 0)
            printf("  %-10s against f32, HTER differs by %.4f, %.2f%% of tags agree, metrics fall "
                   "by %.4f: %s\n",
                   qed_precision_names[precision], f->hter_difference, 100 * f->tag_agreement,
                   f->metric_drop, qed_within_budget(f) ? "within budget" : "over budget");
    }
}

static bool record_probes(char *const *names, GError **error)
{
    if (!*names)
        return qed_fail(error, QED_ERROR_USAGE, "--record-probe needs a MODEL");
    g_autoptr(qed_device) device = qed_open_device(NULL, qed_console(), error);
    for (; device && *names; names++)
        if (!qed_record_known_answers(*names, device, error))
            return false;
    return device != NULL;
}

bool qed_command_models(int argc, char **argv, GError **error)
{
    gboolean record = false;
    const GOptionEntry entries[] = {
        {"record-probe", 0, 0, G_OPTION_ARG_NONE, &record,
         "Record in their folders the numbers by which a daemon checks its workers", NULL},
        {0},
    };
    if (!qed_parse_options(&usage, entries, NULL, &argc, &argv, error))
        return false;
    if (record)
        return record_probes(argv + 1, error);
    g_autoptr(GPtrArray) shipped = qed_shipped_models();
    char **names = argc > 1 ? argv + 1 : (char **)shipped->pdata;
    for (unsigned i = 0; i < (argc > 1 ? (unsigned)argc - 1 : shipped->len); i++) {
        g_autoptr(qed_model) model = qed_model_open(names[i], error);
        if (!model)
            return false;
        print_model(names[i], model);
    }
    return true;
}
