// A pair with an empty side needs no model: whatever words there are must all be translated, or all
// be deleted. So every word is BAD.
#pragma once

#include <stdbool.h>

typedef struct {
    float hter;
    bool gaps_are_bad;
} qed_empty_verdict;

static inline qed_empty_verdict qed_judge_empty(bool has_src, bool has_mt)
{
    return (qed_empty_verdict){has_src || has_mt ? 1 : 0, has_src};
}
