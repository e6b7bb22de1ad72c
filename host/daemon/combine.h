// From what each member's workers said of a segment to what its client is told.
#pragma once

#include "host/daemon/catalogue.h"
#include "host/scoring/ensemble.h"

// `parts` has a whole or a failed result for each member. The answer may point into them.
Qed__Result *qed_combine_results(qed_arena *arena, const qed_ensemble *ensemble,
                                 const Qed__Segment *segment, const Qed__Result *const *parts);
// Borrows `reason`.
Qed__Result *qed_failed_result(qed_arena *arena, const char *reason);

// Such as "int8", or "int8+f32" where the models differ. Empty while any has none.
char *qed_name_precision(qed_served *const *served, size_t count);
