// Tells the user, before hours go into it, what a run's data cannot give.
#pragma once

#include "host/training/corpus.h"
#include "host/training/train.h"

// One of `artificial` and `human` may be NULL.
typedef struct {
    const qed_corpus *artificial, *human, *dev;
} qed_corpora;

void qed_advise(const qed_training *job, qed_corpora data, const qed_member *start);
