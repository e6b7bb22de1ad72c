#include "host/cli/compute.h"

const GOptionEntry *qed_compute_entries(qed_compute_options *options)
{
    options->entries[0] =
        (GOptionEntry){"precision",
                       0,
                       0,
                       G_OPTION_ARG_STRING,
                       &options->precision,
                       "auto (default: the fastest that is accurate enough), f32, bf16 or int8",
                       "P"};
    options->entries[1] = (GOptionEntry){"gemm",
                                         0,
                                         0,
                                         G_OPTION_ARG_STRING,
                                         &options->gemm,
                                         "Whose matrix products: auto (default), clblast or own",
                                         "G"};
    options->entries[2] = (GOptionEntry){
        "device",
        0,
        0,
        G_OPTION_ARG_STRING_ARRAY,
        &options->devices,
        "A number from 'qed devices', cpu, gpu, or part of a name (default: the best)",
        "D"};
    return options->entries;
}

bool qed_compute_check(qed_compute_options *options, GError **error)
{
    const char *precisions[QED_PRECISIONS + 1] = {"auto"};
    for (int i = 0; i < QED_PRECISIONS; i++)
        precisions[i + 1] = qed_precision_names[i];
    int precision = 0, gemm = QED_GEMM_AUTO;
    if (!qed_parse_choice("--precision", options->precision, precisions, QED_PRECISIONS + 1,
                          &precision, error) ||
        !qed_parse_choice("--gemm", options->gemm, qed_gemm_names, QED_GEMMS, &gemm, error))
        return false;
    if (gemm == QED_GEMM_CLBLAST && precision - 1 > QED_F32)
        return qed_fail(error, QED_ERROR_USAGE, "--gemm clblast runs in f32 only");
    options->compute = (qed_compute){
        .gemm = (qed_gemm)gemm,
        .precision_chosen = precision > 0,
        .precision = (qed_precision)MAX(precision - 1, 0),
    };
    return true;
}

bool qed_compute_open(qed_compute_options *options, GError **error)
{
    if (!qed_compute_check(options, error))
        return false;
    if (options->devices && options->devices[1])
        return qed_fail(error, QED_ERROR_USAGE, "this command runs on one --device");
    options->compute.device =
        qed_open_device(options->devices ? options->devices[0] : NULL, qed_console(), error);
    return options->compute.device != NULL;
}

void qed_compute_options_clear(qed_compute_options *options)
{
    qed_device_free(options->compute.device);
    g_free(options->precision);
    g_free(options->gemm);
    g_strfreev(options->devices);
}
