#include "host/client/score_request.h"

#include "host/net/results.h"

GArray *qed_results_new(void)
{
    GArray *results = g_array_new(false, true, sizeof(qed_result));
    g_array_set_clear_func(results, (GDestroyNotify)qed_result_clear);
    return results;
}

uint32_t qed_ask_scores(qed_client *client, const Qed__Score *settings, const GArray *results)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Score score = *settings;
    score.segments = qed_arena_array(arena, Qed__Segment *, results->len);
    for (unsigned i = 0; i < results->len; i++) {
        const qed_segment *segment = &g_array_index(results, qed_result, i).segment;
        if (!segment->problem)
            score.segments[score.n_segments++] =
                qed_segment_message(arena, segment->src, segment->mt);
    }
    return qed_client_send(client, &(Qed__Request)QED_ENVELOPE(REQUEST, SCORE, score, &score));
}

bool qed_take_scores(const Qed__Reply *reply, GArray *results, GError **error)
{
    size_t asked = 0;
    for (unsigned i = 0; i < results->len; i++)
        asked += !g_array_index(results, qed_result, i).segment.problem;
    if (reply->body_case != QED__REPLY__BODY_SCORES || reply->scores->n_results != asked)
        return qed_fail(error, QED_ERROR_NETWORK, "the daemon's answer does not fit the request");
    Qed__Result **next = reply->scores->results;
    for (unsigned i = 0; i < results->len; i++) {
        qed_result *result = &g_array_index(results, qed_result, i);
        if (!result->segment.problem && !qed_result_from_message(result, *next++, error))
            return false;
    }
    return true;
}
