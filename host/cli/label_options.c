#include "host/cli/label_options.h"

void qed_label_options_clear(qed_label_options *options)
{
    g_free(options->src);
    g_free(options->mt);
    g_free(options->pe);
    g_free(options->links);
    g_free(options->prefix);
    g_free(options->encoding);
}

bool qed_parse_label_options(const qed_usage *usage, const GOptionEntry *own, int argc, char **argv,
                             qed_label_options *options, qed_label_job *job, GError **error)
{
    const GOptionEntry shared[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->prefix,
         "The start of the names of the files to write", "PREFIX"},
        {"alignments", 'a', 0, G_OPTION_ARG_FILENAME, &options->links,
         "Links i-j from source to corrected words (default: learn them)", "FILE"},
        {"pretokenized", 0, 0, G_OPTION_ARG_NONE, &options->pretokenized,
         "Take blank-separated words as they stand", NULL},
        {"no-source-tags", 0, 0, G_OPTION_ARG_NONE, &options->no_source_tags,
         "Write no source tags, which is several times faster", NULL},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &options->encoding,
         "The encoding of the input (default: UTF-8)", "NAME"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &options->threads,
         "How many to use (default: one a core)", "N"},
        {0},
    };
    if (!qed_parse_options(usage, own, shared, &argc, &argv, error))
        return false;
    if (options->threads < 0)
        return qed_fail(error, QED_ERROR_USAGE, "--threads cannot be negative");
    *job = (qed_label_job){
        .src_path = options->src,
        .mt_path = options->mt,
        .pe_path = options->pe,
        .prefix = options->prefix,
        .links_path = options->links,
        .encoding = options->encoding,
        .pretokenized = options->pretokenized,
        .no_source_tags = options->no_source_tags,
        .threads = options->threads,
        .observer = qed_console(),
    };
    return (job->src_path && job->pe_path && job->prefix) ||
           qed_fail(error, QED_ERROR_USAGE, "expected %s", usage->operands);
}
