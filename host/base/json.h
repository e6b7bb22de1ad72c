// Jansson, with its values released at the end of their scope.
#pragma once

#include "host/base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

json_t *qed_json_load(const char *path, GError **error);
// The file appears whole or not at all. `flags` are those of json_dumpf.
bool qed_json_save(const json_t *value, const char *path, size_t flags, GError **error);
