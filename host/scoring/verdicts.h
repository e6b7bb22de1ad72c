// From the members' estimates, or from the text alone, to a segment's result.
#pragma once

#include "host/scoring/runner.h"

// Sets the flags that the words decide. Returns true if a side is empty: then the result is whole,
// and needs no model.
bool qed_judge_text(qed_result *result);

// The mean HTER and a majority vote on each tag; a tie goes by the mean probability. Each output
// comes from the members that supply it.
void qed_combine_estimates(const GPtrArray *members, const qed_estimate *estimates,
                           qed_result *result);
