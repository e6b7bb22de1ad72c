// Trials of the heads' operations, which are the same on every path.
#pragma once

#include "device/ops/trial.h"

qed_trial trial_pool, trial_dense, trial_dense_tanh;
qed_trial trial_pool_backward, trial_dense_backward;
