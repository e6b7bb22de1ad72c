// The tiny model under training on a few labelled pairs, one of them longer than a block of keys.
// It starts from random heads and a random adapter, so that no gradient is zero.
#pragma once

#include "host/training/network.h"

typedef struct {
    qed_tuning tuning;
    qed_pooling pooling;
    double dropout;
    qed_precision precision;
    qed_gemm gemm;
    bool recompute;
    const qed_ceqe_design *ceqe; // NULL for Bering
} network_choices;

typedef struct {
    qed_model *model;           // where training starts
    qed_pretrained *pretrained; // or else, for CEQE:
    qed_study *study;
    qed_windowing windowing;
    qed_recipe recipe;
    GArray *examples; // of qed_example
    qed_corpus *corpus;
    GPtrArray *items; // all of the corpus, one for each example
    qed_network *network;
    qed_parameters *parameters;
} tiny_network;

// `encoder_folder` is from write_tiny_encoder.
tiny_network *tiny_network_new(qed_device *device, const char *encoder_folder,
                               network_choices choices);
void tiny_network_free(tiny_network *tiny);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tiny_network, tiny_network_free)

// Replaces the gradients by those of the loss on `items`, and returns that. The network is given
// `at_once` of them at a time.
double learn_in_parts(const tiny_network *tiny, const GPtrArray *items, unsigned at_once,
                      long step);
// The same for all its own items together.
double learn(const tiny_network *tiny, long step);

// Moves the parameters by `scale` times their gradients, at the full rate. `step` counts from 1.
void take_step(const tiny_network *tiny, float scale, long step);

// A new copy of one of a parameter's buffers.
float *fetch(const tiny_network *tiny, const qed_parameter *parameter, qed_buffer *buffer);
