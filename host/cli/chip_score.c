#include "host/cli/chip.h"
#include "host/cli/score_loops.h"

#include <unistd.h>

#define NOT_GIVEN (-G_MAXDOUBLE)

static const qed_usage usage = {
    .operands = "(FILE | -s SRC -t MT)",
    .summary =
        "Scores as 'qed score' does, through a chip. The chip answers where it is sure, and asks\n"
        "its host for the rest. Each row has the flag by_chip or by_host, and host_away if the\n"
        "chip had to stand in.",
    .examples = "Examples:\n"
                "  qed chip score pairs.tsv --serial /dev/ttyUSB0\n"
                "  qed chip score pairs.tsv --serial /dev/ttyUSB0 --share 0.2 -o scores.jsonl\n",
    .max_operands = 1,
};

typedef struct {
    qed_chip_options chip;
    char *src, *mt, *out, *format, *encoding, *on_error, *langs, *pair;
    gboolean pretokenized;
    double share, accuracy;
    qed_input input;
    Qed__Offload rule;
} settings;

static void settings_clear(settings *s)
{
    char *texts[] = {s->src, s->mt, s->out, s->format, s->encoding, s->on_error, s->langs, s->pair};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    qed_chip_options_clear(&s->chip);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, settings_clear)

static bool settle_rule(settings *s, GError **error)
{
    const bool by_share = s->share != NOT_GIVEN, by_accuracy = s->accuracy != NOT_GIVEN;
    const double target = by_share ? s->share : by_accuracy ? s->accuracy : 0;
    if ((by_share && by_accuracy) || !(target >= 0 && target <= 1))
        return qed_fail(error, QED_ERROR_USAGE, "give --share or --accuracy, from 0 to 1");
    Qed__Offload *rule = &s->rule;
    qed__offload__init(rule);
    if (by_share || by_accuracy)
        rule->target_case = by_share ? QED__OFFLOAD__TARGET_SHARE : QED__OFFLOAD__TARGET_ACCURACY;
    *(by_share ? &rule->share : &rule->accuracy) = (float)target;
    return true;
}

static bool parse(settings *s, int argc, char **argv, GError **error)
{
    const GOptionEntry options[] = {
        QED_CHIP_ENTRIES(&s->chip),
        {"share", 0, 0, G_OPTION_ARG_DOUBLE, &s->share,
         "Offload about this share of the pairs (default: 0.5)", "0..1"},
        {"accuracy", 0, 0, G_OPTION_ARG_DOUBLE, &s->accuracy,
         "Or as many as it takes to reach this Pearson correlation", "0..1"},
        {"src", 's', 0, G_OPTION_ARG_FILENAME, &s->src, "Sources, one a line", "SRC"},
        {"mt", 't', 0, G_OPTION_ARG_FILENAME, &s->mt, "Their translations", "MT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &s->out, "Write here", "OUT"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &s->format, "As for 'qed score'", "F"},
        {"pretokenized", 0, 0, G_OPTION_ARG_NONE, &s->pretokenized,
         "Take blank-separated words as they stand", NULL},
        {"langs", 0, 0, G_OPTION_ARG_STRING, &s->langs,
         "The languages, such as en-de: the chip offloads those that it lacks", "PAIR"},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &s->encoding, "Of the input", "NAME"},
        {"on-error", 0, 0, G_OPTION_ARG_STRING, &s->on_error,
         "At a bad or refused pair: stop (default), or flag its row and go on", "WHAT"},
        {0},
    };
    int flag = 0;
    if (!qed_parse_options(&usage, options, NULL, &argc, &argv, error) ||
        !qed_parse_choice("--on-error", s->on_error, (const char *[]){"stop", "flag"}, 2, &flag,
                          error))
        return false;
    const bool is_piped = !s->src && !s->mt && !isatty(STDIN_FILENO);
    s->input = (qed_input){.path = argc > 1   ? argv[1]
                                   : is_piped ? "-"
                                              : NULL,
                           .src_path = s->src,
                           .mt_path = s->mt,
                           .encoding = s->encoding,
                           .flag_bad_rows = flag};
    return (!s->langs || (s->pair = qed_parse_pair(s->langs, error))) && settle_rule(s, error);
}

bool qed_command_chip_score(int argc, char **argv, GError **error)
{
    g_auto(settings) s = {.chip.wait = QED_CHIP_WAIT, .share = NOT_GIVEN, .accuracy = NOT_GIVEN};
    if (!parse(&s, argc, argv, error))
        return false;
    g_autoptr(qed_chip_client) client = qed_chip_connect(&s.chip, error);
    qed_scoring_options scoring = {.input = &s.input, .chip = client, .offload = &s.rule};
    const qed_scorer_options text = {.pretokenized = s.pretokenized, .pair = s.pair};
    return client &&
           qed_score_stream(&(qed_output){s.out, s.format, &s.input}, &scoring, text, error);
}
