// Imitates MT by spoiling good translations, about as much as post-editors find MT spoilt.
#pragma once

#include "host/base/observer.h"
#include "host/synth/filler.h"

// Gives each qed_triplet an `mt`: its post-edit with words substituted, inserted, deleted and
// moved. New words come from `filler`.
bool qed_add_noise(const GPtrArray *triplets, const qed_filler *filler, GRand *random,
                   const qed_observer *observer, GError **error);
