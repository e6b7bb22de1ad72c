// A matrix product with a known answer, which tells how fast a device is and that it computes
// correctly.
#pragma once

#include "host/scoring/compute.h"

typedef struct qed_gauge qed_gauge;

// Fails if no path on the device gets the answer right.
qed_gauge *qed_gauge_new(qed_compute compute, GError **error);
void qed_gauge_free(qed_gauge *gauge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_gauge, qed_gauge_free)

bool qed_gauge_check(qed_gauge *gauge, GError **error);
// In f32. The best of several tries, since whatever else runs can only slow it.
double qed_gauge_gflops(qed_gauge *gauge);
