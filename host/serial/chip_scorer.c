#include "host/serial/chip_scorer.h"

#include "firmware/core/limits.h"
#include "host/net/results.h"

struct qed_chip_scorer {
    qed_chip_scorer_options options;
    char *name;
    bool has_stood_in;
};

qed_chip_scorer *qed_chip_scorer_new(const qed_chip_scorer_options *options)
{
    return g_memdup2(&(qed_chip_scorer){.options = *options}, sizeof(qed_chip_scorer));
}

void qed_chip_scorer_free(qed_chip_scorer *scorer)
{
    if (scorer)
        g_free(scorer->name);
    g_free(scorer);
}

const char *qed_chip_scorer_name(const qed_chip_scorer *scorer)
{
    return scorer->name ? scorer->name : "";
}

static const Qed__FromChip *ask(const qed_chip_scorer_options *options, const qed_segment *texts,
                                GError **error)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Segment *segment = qed_segment_message(arena, texts->src, texts->mt);
    // The chip would say the same, but only once it had been sent all of it.
    if (segment->src.len + segment->mt.len > QED_CHIP_MAX_REQUEST_BYTES) {
        qed_refuse(error, QED__ERROR__CODE__TOO_LARGE, "a request to a chip may be %d KiB",
                   QED_CHIP_MAX_REQUEST_BYTES / 1024);
        return NULL;
    }
    Qed__Score score = QED__SCORE__INIT;
    score.segments = &segment;
    score.n_segments = 1;
    score.pretokenized = options->pretokenized;
    score.langs = (char *)options->pair;
    Qed__ToChip request = QED_TO_CHIP(SCORE, score, &score);
    request.offload = (Qed__Offload *)options->offload;
    return qed_chip_client_ask(options->client, request, QED__FROM_CHIP__BODY_SCORES, error);
}

static void note_maker(qed_chip_scorer *scorer, const Qed__FromChip *reply, qed_result *result)
{
    const bool stood_in = reply->maker == QED__MAKER__MAKER_CHIP_HOST_AWAY;
    result->flags |= reply->maker == QED__MAKER__MAKER_HOST ? QED_FLAG_BY_HOST : QED_FLAG_BY_CHIP;
    result->flags |= stood_in ? QED_FLAG_HOST_AWAY : 0;
    if (stood_in && !scorer->has_stood_in)
        qed_report_notice(scorer->options.observer,
                          "row %s is the first for which the chip's host was away",
                          result->segment.id);
    scorer->has_stood_in |= stood_in;
    scorer->name = qed_plain_text(reply->scores->model);
}

static bool score(qed_chip_scorer *scorer, qed_result *result, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const Qed__FromChip *reply = ask(&scorer->options, &result->segment, &cause);
    if (reply) {
        if (reply->scores->n_results != 1)
            return qed_fail(error, QED_ERROR_NETWORK, "the chip's answer has no result");
        if (!qed_result_from_message(result, reply->scores->results[0], error))
            return false;
        note_maker(scorer, reply, result);
        return true;
    }
    if (cause->domain != QED_REFUSAL)
        return qed_fail(error, QED_ERROR_NETWORK, "%s", cause->message);
    result->segment.problem = g_strdup(cause->message);
    return scorer->options.flag_failures ||
           qed_fail(error, QED_ERROR_INPUT, "row %s: %s; --on-error flag goes on past it",
                    result->segment.id, cause->message);
}

bool qed_chip_scorer_add(qed_chip_scorer *scorer, qed_segment *segment, GError **error)
{
    g_auto(qed_result) result = {.segment = *segment};
    *segment = (qed_segment){0};
    g_clear_pointer(&scorer->name, g_free);
    return (result.segment.problem || score(scorer, &result, error)) &&
           scorer->options.deliver(scorer->options.context, &result, error);
}
