// What each member of a model makes of one fixed pair in f32, kept in the model's folder. A daemon
// holds its workers to it.
#pragma once

#include "host/models/model.h"
#include "host/scoring/compute.h"

#define QED_PROBE_SRC "The old bridge was rebuilt after the flood of 1954."
#define QED_PROBE_MT "Die alte Brücke wurde vor dem Feuer 1945 gebaut."

// `name` is as for qed_model_open.
bool qed_record_known_answers(const char *name, qed_device *device, GError **error);

// For each member a GArray of float: the HTER, then `p_bad` for each kind of tag in turn. It is
// empty if the folder has no record, or that of another version of the model.
GPtrArray *qed_read_known_answers(const qed_model *model, GError **error);
