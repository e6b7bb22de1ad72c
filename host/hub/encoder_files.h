// Which files make up an encoder.
#pragma once

#include "host/base/error.h"

#define QED_HUB_CONFIG "config.json"
#define QED_HUB_VOCABULARY "sentencepiece.bpe.model"
#define QED_HUB_WEIGHTS "model.safetensors"
#define QED_HUB_SHARD_INDEX "model.safetensors.index.json"

// Whether `folder` has an index of shards in place of one file of weights.
bool qed_hub_is_sharded(const char *folder);
// The names of the shards that the index in `folder` lists, each once, all plain file names.
GPtrArray *qed_hub_shards(const char *folder, GError **error);

// The names of all the files of the encoder in `folder`.
GPtrArray *qed_hub_files(const char *folder, GError **error);

// Fails with "LABEL lacks FILE, FILE" unless `folder` holds a whole encoder.
bool qed_hub_check_files(const char *folder, const char *label, GError **error);
