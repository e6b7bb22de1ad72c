// The filler that draws its words from an encoder's masked-language head.
#pragma once

#include "host/scoring/scorer.h"
#include "host/synth/filler.h"

typedef struct qed_sampler qed_sampler;

// A NULL `encoder` is the default one. The device must outlive the sampler.
qed_sampler *qed_sampler_new(const char *encoder, const qed_compute *compute, GError **error);
void qed_sampler_free(qed_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_sampler, qed_sampler_free)

qed_filler qed_sampler_filler(qed_sampler *sampler);
