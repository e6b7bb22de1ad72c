// The encoder's output for a corpus, by the path that scoring takes.
#pragma once

#include "host/base/observer.h"
#include "host/models/encoder.h"
#include "host/training/corpus.h"
#include "host/training/spool.h"

// Tokens that training puts on the device at once. A larger step adds up several such batches.
enum { QED_TRAINING_TOKENS = 1536 };

typedef struct {
    qed_weights weights;
    const float *layer_mix;
    qed_device *device;
    qed_gemm gemm;
    const qed_observer *observer;
} qed_encoding;

// Runs a sample of the corpus in f32. Puts the moments that int8 needs into `out`, and writes to
// `standardiser`, unless it is NULL, the gain[width] and shift[width] that give the states mean 0
// and deviation 1.
bool qed_calibrate(const qed_encoding *encoding, const qed_corpus *corpus, qed_tensors *out,
                   float *standardiser, GError **error);

// Adds each item's states[tokens][width] to `states`, in f16.
bool qed_cache_states(const qed_encoding *encoding, qed_precision precision,
                      const qed_corpus *corpus, qed_spool *states, GError **error);
