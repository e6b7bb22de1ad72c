#include "host/daemon/combine.h"

#include "host/net/results.h"
#include "host/scoring/compute.h"
#include "host/scoring/verdicts.h"

#define MISFIT "the workers disagree about this segment's words"

Qed__Result *qed_failed_result(qed_arena *arena, const char *reason)
{
    Qed__Result *failed = qed_arena_array(arena, Qed__Result, 1);
    qed__result__init(failed);
    failed->error = (char *)reason;
    return failed;
}

// Returns false unless the part has as many tags as `like`.
static bool borrow_estimate(const Qed__Result *part, const Qed__Result *like,
                            qed_estimate *estimate)
{
    *estimate = (qed_estimate){.hter = part->hter};
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++) {
        if (qed_tags_of(part, kind)->n_p_bad != qed_tags_of(like, kind)->n_p_bad)
            return false;
        estimate->p_bad[kind] = qed_tags_of(part, kind)->p_bad;
    }
    return true;
}

static Qed__Result *vote(qed_arena *arena, const GPtrArray *members, const Qed__Segment *segment,
                         const Qed__Result *const *parts)
{
    g_auto(qed_result) result = {.segment = qed_segment_from_message(segment)};
    if (!qed_result_from_message(&result, parts[0], NULL))
        return qed_failed_result(arena, MISFIT);
    qed_estimate *estimates = qed_arena_array(arena, qed_estimate, members->len);
    for (unsigned m = 0; m < members->len; m++) {
        result.flags |= parts[m]->flags;
        if (!borrow_estimate(parts[m], parts[0], &estimates[m]))
            return qed_failed_result(arena, MISFIT);
    }
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++)
        g_array_unref(result.verdicts[kind]);
    qed_combine_estimates(members, estimates, &result);
    return qed_result_message(arena, &result);
}

Qed__Result *qed_combine_results(qed_arena *arena, const qed_ensemble *ensemble,
                                 const Qed__Segment *segment, const Qed__Result *const *parts)
{
    const GPtrArray *members = ensemble->members;
    for (unsigned m = 0; m < members->len; m++)
        if (*parts[m]->error)
            return qed_failed_result(arena, parts[m]->error);
    Qed__Result *result = NULL;
    if (members->len > 1 && !(parts[0]->flags & (QED_FLAG_EMPTY_SRC | QED_FLAG_EMPTY_MT))) {
        result = vote(arena, members, segment, parts);
    } else {
        result = qed_arena_array(arena, Qed__Result, 1);
        *result = *parts[0];
    }
    result->flags |= *result->error ? 0 : ensemble->flags;
    return result;
}

char *qed_name_precision(qed_served *const *served, size_t count)
{
    g_autofree qed_precision *precisions = g_new(qed_precision, count);
    for (size_t i = 0; i < count; i++) {
        if (!served[i]->has_precision)
            return g_strdup("");
        precisions[i] =
            qed_member_precision(qed_first_member(served[i]->model), served[i]->precision);
    }
    return qed_join_precisions(precisions, count);
}
