// A small encoder and models over it, with random weights, so that tests need no download. The same
// arguments give the same bytes.
#pragma once

#include "host/models/ceqe_weights.h"
#include "host/models/store.h"

enum { TINY_LAYERS = 3, TINY_WIDTH = 128, TINY_HEADS = 2, TINY_INNER = 256, TINY_POSITIONS = 514 };

// A folder like that of XLM-R on the hub.
void write_tiny_encoder(const char *folder);
// The same with a masked-language head.
void write_tiny_language_model(const char *folder);

// A model called "tiny" for en-de, with one member that supplies every output, in every precision.
void write_tiny_model(const char *folder, const char *encoder_folder, unsigned seed);
// The same unsaved, for a test to alter.
qed_model *make_tiny_model(const char *encoder_folder, unsigned seed);

// Each new number of units is new kernels to compile, so the tests of CEQE share this one. Neither
// GRU fills its vectors or its rows.
#define TINY_UNITS 40
#define TINY_DESIGN                                                                                \
    ((qed_ceqe_design){.embedding = 16,                                                            \
                       .affix_rows = 64,                                                           \
                       .pos_embedding = 16,                                                        \
                       .filters = 16,                                                              \
                       .units = TINY_UNITS,                                                        \
                       .baseline_features = true,                                                  \
                       .own_features = true})

// A model like that of make_tiny_model(), but of the other architecture.
qed_model *make_tiny_ceqe(const qed_ceqe_design *design, const qed_tables *tables);

// Adds a tensor of values drawn evenly from centre - spread to centre + spread.
void put_random(qed_tensors *tensors, GRand *random, const char *name, qed_shape shape,
                float centre, float spread);
void write_tensors(const qed_tensors *tensors, const char *path);
