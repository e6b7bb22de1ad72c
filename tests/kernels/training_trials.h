// Trials of the operations that only training uses. Unless it says otherwise, each is for f32.
#pragma once

#include "device/ops/trial.h"

// attention_trials.c
qed_trial trial_attention_both_ways, trial_attention_dropout;

// element_trials.c
qed_trial trial_dropout, trial_gelu_slope, trial_multiply, trial_scale_columns, trial_column_sums,
    trial_norm_backward;

// product_trials.c. A rank is given as `head_width`.
qed_trial trial_factor_reduce, trial_factor_gradient;
qed_trial trial_fused_low_rank, trial_transposed_weights; // for every precision
qed_trial trial_weight_gradient;                          // for all but int8

// adam_trials.c, on a tensor of `rows` x `width`.
qed_trial trial_adam, trial_gradient_norm;
