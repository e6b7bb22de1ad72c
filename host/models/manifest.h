// A model's description as JSON.
#pragma once

#include "host/models/model.h"

// Refuses a newer format, and any setting that it does not know.
qed_model *qed_manifest_parse(json_t *manifest, GError **error);
json_t *qed_manifest_of(const qed_model *model);
// Some digits that change whenever the model does.
char *qed_model_fingerprint(const qed_model *model);
