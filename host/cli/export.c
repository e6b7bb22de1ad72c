#include "host/export/export.h"
#include "host/cli/commands.h"
#include "host/cli/compute.h"
#include "host/models/store.h"

#include <stdio.h>

static const qed_usage usage = {
    .operands = "--chip MODEL --dev PREFIX -o IMAGE",
    .summary =
        "Makes a chip's image, unsigned, of a small CEQE model. On the set PREFIX.src, .mt and\n"
        ".hter it learns when to offload to the host's model, and prints what each share of\n"
        "offloading gains. 'qed score -m IMAGE' gives the results that a chip will.",
    .examples = "Examples:\n"
                "  qed train --arch ceqe --preset chip --train data/train --dev data/dev -o small\n"
                "  qed export --chip small --dev data/dev -o small.chip\n",
    .min_operands = 1,
    .max_operands = 1,
};

static void print_offloading(const qed_image *image)
{
    printf("offloaded\tpearson\n");
    for (int step = 0; step <= QED_OFFLOAD_STEPS; step++)
        printf("%.2f\t%.4f\n", (double)step / QED_OFFLOAD_STEPS, image->offloading[step].pearson);
}

bool qed_command_export(int argc, char **argv, GError **error)
{
    gboolean for_chip = false;
    g_autofree char *dev = NULL, *output = NULL, *host_model = NULL;
    g_auto(qed_compute_options) compute = {0};
    const GOptionEntry options[] = {
        {"chip", 0, 0, G_OPTION_ARG_NONE, &for_chip, "Make an image for the firmware", NULL},
        {"dev", 0, 0, G_OPTION_ARG_FILENAME, &dev, "A labelled set that MODEL was not trained on",
         "PREFIX"},
        {"host-model", 0, 0, G_OPTION_ARG_FILENAME, &host_model,
         "What the chip will offload to (default: " QED_DEFAULT_MODEL ")", "MODEL"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The image's file", "IMAGE"},
        {0},
    };
    if (!qed_parse_options(&usage, options, qed_compute_entries(&compute), &argc, &argv, error))
        return false;
    if (!for_chip || !dev || !output)
        return qed_fail(error, QED_ERROR_USAGE, "expected %s", usage.operands);
    if (!qed_compute_open(&compute, error))
        return false;
    const qed_chip_export job = {
        .model = argv[1],
        .output = output,
        .dev = dev,
        .host_model = host_model ? host_model : qed_default_model(qed_console()),
        .compute = compute.compute,
        .observer = qed_console(),
    };
    qed_image made;
    if (!qed_export_chip(&job, &made, error))
        return false;
    qed_report_notice(qed_console(), "saved %s: %u of %d KiB, to offload to %s", output,
                      (made.size + 1023) / 1024, QED_CHIP_MAX_IMAGE_BYTES / 1024, job.host_model);
    print_offloading(&made);
    return true;
}
