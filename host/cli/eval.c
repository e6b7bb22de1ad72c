#include "host/base/json.h"
#include "host/cli/commands.h"
#include "host/labels/evaluation.h"

#include <math.h>
#include <stdio.h>

static const qed_usage usage = {
    .operands = "GOLD_PREFIX PREDICTED_PREFIX",
    .summary =
        "Measures predictions against gold labels with the metrics of the WMT shared task.\n\n"
        "A prefix names the files PREFIX.hter, PREFIX.tags and PREFIX.source_tags; those that\n"
        "both sets have are compared. HTER gets Pearson and Spearman (higher is better), MAE\n"
        "and RMSE (lower is better). Tags get MCC and F1-mult (higher is better) for MT words,\n"
        "gaps, source words, and the target side, which is words and gaps pooled.",
    .examples = "Examples:\n"
                "  qed score -s dev.src -t dev.mt --pretokenized --format wmt -o predicted\n"
                "  qed eval dev predicted\n"
                "  qed eval dev predicted --json | jq .words.mcc\n",
    .min_operands = 2,
    .max_operands = 2,
};

static const char *const tag_names[QED_TAG_KINDS] = {
    [QED_MT_WORDS] = "words", [QED_GAPS] = "gaps", [QED_SRC_WORDS] = "source"};

static qed_read add_next_line(qed_evaluation *evaluation, qed_wmt_set *gold_set,
                              qed_wmt_set *predicted_set, GError **error)
{
    g_auto(qed_example) gold = {0};
    g_auto(qed_example) predicted = {0};
    const qed_read read = qed_wmt_set_next_pair(gold_set, predicted_set, &gold, &predicted, error);
    if (read == QED_READ_ROW)
        qed_evaluation_add(evaluation, &gold, &predicted);
    return read;
}

static bool compared_anything(const qed_scores *scores)
{
    uint64_t count = scores->hter_count;
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        count += scores->tags[kind].count;
    return count > 0;
}

static bool evaluate(const char *gold_prefix, const char *predicted_prefix, const char *encoding,
                     qed_scores *scores, GError **error)
{
    const qed_wmt_options options = {.use = QED_WMT_EVALUATION, .encoding = encoding};
    g_autoptr(qed_wmt_set) gold = qed_wmt_set_open(gold_prefix, options, error);
    g_autoptr(qed_wmt_set) predicted =
        gold ? qed_wmt_set_open(predicted_prefix, options, error) : NULL;
    if (!predicted)
        return false;

    g_autoptr(qed_evaluation) evaluation = qed_evaluation_new();
    qed_read read = QED_READ_ROW;
    while (read == QED_READ_ROW)
        read = add_next_line(evaluation, gold, predicted, error);
    if (read == QED_READ_FAILED)
        return false;
    *scores = qed_evaluation_scores(evaluation);
    return compared_anything(scores) ||
           qed_fail(error, QED_ERROR_INPUT,
                    "nothing to compare: %s and %s are empty, or share none of the endings .hter, "
                    ".tags and .source_tags",
                    gold_prefix, predicted_prefix);
}

// Returns whether there is anything to print after the heading.
static bool print_heading(const char *name, uint64_t count, const char *unit)
{
    if (count > 0)
        printf("%-7s %7" G_GUINT64_FORMAT " %-6s", name, count, unit);
    else
        printf("%-7s not compared: one of the sets has no such labels\n", name);
    return count > 0;
}

static void print_metric(const char *name, double value)
{
    if (isnan(value))
        printf("  %s undefined", name);
    else
        printf("  %s %7.4f", name, value);
}

static void print_hter(uint64_t count, qed_sentence_metrics metrics)
{
    if (!print_heading("hter", count, "scores"))
        return;
    print_metric("Pearson", metrics.pearson);
    print_metric("Spearman", metrics.spearman);
    print_metric("MAE", metrics.mae);
    print_metric("RMSE", metrics.rmse);
    puts(isnan(metrics.pearson) ? "  (one set's scores are constant)" : "");
}

static void print_tags(const char *name, qed_tag_metrics metrics)
{
    if (!print_heading(name, metrics.count, "tags"))
        return;
    print_metric("MCC", metrics.mcc);
    print_metric("F1-mult", metrics.f1_mult);
    puts(isnan(metrics.mcc) ? "  (one set's tags are all the same)" : "");
}

static void print_text(const qed_scores *scores)
{
    print_hter(scores->hter_count, scores->hter);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        print_tags(tag_names[kind], scores->tags[kind]);
    print_tags("target", scores->target);
}

// Jansson makes NULL of NAN, and "o?" makes null of NULL.
static json_t *tags_to_json(qed_tag_metrics metrics)
{
    return json_pack("{so?so?}", "mcc", json_real(metrics.mcc), "f1_mult",
                     json_real(metrics.f1_mult));
}

static void print_json(const qed_scores *scores)
{
    const qed_sentence_metrics hter = scores->hter;
    g_autoptr(json_t) root = json_pack("{so?so?so?so?}", "pearson", json_real(hter.pearson),
                                       "spearman", json_real(hter.spearman), "mae",
                                       json_real(hter.mae), "rmse", json_real(hter.rmse));
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        json_object_set_new(root, tag_names[kind], tags_to_json(scores->tags[kind]));
    json_object_set_new(root, "target", tags_to_json(scores->target));
    json_dumpf(root, stdout, JSON_REAL_PRECISION(7));
    putchar('\n');
}

bool qed_command_eval(int argc, char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *encoding = NULL;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
         "Print one JSON object; a metric that is undefined or not compared is null", NULL},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &encoding, "Of the files (default: UTF-8)", "NAME"},
        {0},
    };
    qed_scores scores = {0};
    if (!qed_parse_options(&usage, options, NULL, &argc, &argv, error) ||
        !evaluate(argv[1], argv[2], encoding, &scores, error))
        return false;
    if (as_json)
        print_json(&scores);
    else
        print_text(&scores);
    return true;
}
