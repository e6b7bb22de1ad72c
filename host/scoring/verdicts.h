// From the members' estimates, or from the text alone, to a segment's result.
#pragma once

#include "host/scoring/runner.h"

// Sets the flags that the words decide. Returns true if a side is empty: then the result is whole,
// and needs no model.
bool qed_judge_text(qed_result *result);

// Finds the words of the result's segment and judges them. If a model is needed, returns true with
// the `pair` for it.
bool qed_begin_result(qed_result *result, qed_splitter *splitter, qed_pair *pair);

#define QED_UNSOUND_MESSAGE "the model gave a result that is not a number; its weights are unsound"

// The mean HTER and a majority vote on each tag; a tie goes by the mean probability. Each output
// comes from the members that supply it. The HTER is NaN if any estimate is unsound.
void qed_combine_estimates(const GPtrArray *members, const qed_estimate *estimates,
                           qed_result *result);
