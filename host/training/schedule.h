// What follows from a stage's progress: its rate, and which evaluation was the best.
#pragma once

#include "host/training/checkpoint.h"
#include "host/training/recipe.h"

// The next step's share of the full rate: it rises in a line, and then falls in one, or by steps.
float qed_rate_share(const qed_recipe *recipe, const qed_progress *progress, long total_steps);

// Evaluations since the best one, by the sum of the metrics. A tie goes to the later.
unsigned qed_marks_since_best(const GArray *marks);
