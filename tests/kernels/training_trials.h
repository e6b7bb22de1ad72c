// Trials of the operations that the self-check does not try. Unless it says otherwise, each is for
// f32.
#pragma once

#include "device/ops/trial.h"

// attention_trials.c
qed_trial trial_attention_both_ways, trial_attention_dropout;

// element_trials.c
qed_trial trial_dropout, trial_gelu_slope, trial_multiply, trial_scale_columns, trial_column_sums;
qed_trial trial_first_column_sums, trial_relu_backward; // on the first `outputs` columns
qed_trial trial_padded_norm, trial_norm_backward;       // the last `outputs` columns are padding

// gather_trials.c: sums that are `outputs` wide, from a matrix of `rows` x `width`.
qed_trial trial_gather, trial_gather_backward;

// sequence_trials.c. `rows` is the longest of several sequences.
qed_trial trial_convolve, trial_convolve_backward; // `outputs` filters, into rows of `width`
qed_trial trial_gru_both_ways;                     // `outputs` units; for all but int8

// product_trials.c. A rank is given as `head_width`.
qed_trial trial_factor_reduce, trial_factor_gradient;
qed_trial trial_fused_low_rank, trial_transposed_weights, trial_relu; // for every precision
qed_trial trial_weight_gradient;                                      // for all but int8

// adam_trials.c, on a tensor of `rows` x `width`.
qed_trial trial_adam, trial_sparse_adam, trial_gradient_norm;
