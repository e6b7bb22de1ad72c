// The weights that a model computes with: its own tensors laid over a published encoder's.
#pragma once

#include "host/models/pretrained.h"

typedef struct {
    const qed_pretrained *pretrained;
    const qed_tensors *own;
    const char *own_digest; // NULL while `own` is in no file, so that nothing is cached for it
} qed_weights;

// A model's own tensors for a linear layer, any of which it may lack:
//   weight, bias      replace the encoder's
//   lora_a, lora_b    [rank][inputs] and [rank][outputs]; the weights gain lora_b' * lora_a
//   moments           the mean of each input, then its standard deviation; int8 needs them
typedef struct {
    char text[48];
} qed_tensor_name;
qed_tensor_name qed_linear_tensor(int layer, qed_linear_role role, const char *part);
// Gain, then bias; replaces the encoder's.
qed_tensor_name qed_norm_tensor(int norm);

// Reads weights[outputs][inputs], with any low-rank update merged in if `merge`, and bias[outputs].
bool qed_weights_linear(const qed_weights *from, int layer, qed_linear_role role, bool merge,
                        float *weights, float *bias, GError **error);
bool qed_weights_moments(const qed_weights *from, int layer, qed_linear_role role, float *moments,
                         GError **error);
bool qed_weights_norm(const qed_weights *from, int norm, float *affine, GError **error);

// Names all the weights, for a cache; NULL if they have no name.
char *qed_weights_key(const qed_weights *weights);
