// An encoder's masked-language head, over a chosen few of its pieces.
#pragma once

#include "device/ops/backend.h"
#include "host/models/pretrained.h"

typedef struct qed_lm_head qed_lm_head;

// Fails, with a way out, for an encoder that was published without the head.
bool qed_check_lm_head(const qed_pretrained *pretrained, GError **error);

// `ids` holds the int32_t pieces to score, at least one. The backend is in f32 or bf16.
qed_lm_head *qed_lm_head_new(const qed_pretrained *pretrained, qed_backend *backend,
                             const GArray *ids, GError **error);
void qed_lm_head_free(qed_lm_head *head);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_lm_head, qed_lm_head_free)

// A row of logits has those of `ids` in their order, and then padding up to this length.
size_t qed_lm_head_stride(const qed_lm_head *head);

// Returns a row of logits for each of the int32_t `rows` of the last layer's `states`.
float *qed_lm_head_run(const qed_lm_head *head, qed_buffer *states, const GArray *rows,
                       GError **error);
