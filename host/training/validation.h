// Measures a network on the dev corpus, and picks its decision thresholds there.
#pragma once

#include "host/training/network.h"

typedef struct {
    float metrics[QED_OUTPUTS]; // of each kind of tag, and Pearson; NAN where undefined
    float thresholds[QED_TAG_KINDS];
} qed_validation;

bool qed_validate(qed_network *network, const qed_network_setup *setup, qed_validation *result,
                  GError **error);
