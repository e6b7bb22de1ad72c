// Model folders on disk.
#pragma once

#include "host/base/observer.h"
#include "host/models/model.h"

// The names of the models that come with qed, sorted.
GPtrArray *qed_shipped_models(void);

// QED_DEFAULT_MODEL once its encoder has been pulled. Until then QED_OFFLINE_MODEL, with a notice.
const char *qed_default_model(const qed_observer *observer);

// Whether `name` is a shipped model, a folder with a manifest, or a chip's image.
bool qed_is_model(const char *name);
// The file of a shipped image, or of one that is named by its path or its folder; else NULL.
char *qed_locate_chip_image(const char *name);

// Reads the manifest alone.
qed_model *qed_model_describe(const char *name, GError **error);
// Also checks the members' weights and opens them.
qed_model *qed_model_open(const char *name, GError **error);

// Opens each of `names`, which ends in NULL.
GPtrArray *qed_models_open(char *const *names, GError **error);

// Opens the encoder that a user names; NULL names QED_DEFAULT_ENCODER.
qed_pretrained *qed_open_named_encoder(const char *name, GError **error);

// Fails if saving in `folder` would replace a manifest that is not a model's.
bool qed_check_model_folder(const char *folder, GError **error);
// Whenever this is interrupted, `folder` holds the model it had or the new one, whole.
bool qed_model_save(qed_model *model, const char *folder, GError **error);
