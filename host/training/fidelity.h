// Measures how far the faster precisions take a model's results from those of f32.
#pragma once

#include "host/scoring/scorer.h"

// Scores `examples`, an array of qed_example, in each precision and fills `model->fidelity`.
bool qed_measure_fidelity(qed_model *model, qed_device *device, const GArray *examples,
                          const qed_observer *observer, GError **error);
