// The learning curves of a run, as one SVG picture with a row for each stage.
#pragma once

#include "host/training/checkpoint.h"
#include "host/training/recipe.h"

typedef struct qed_curves qed_curves;

qed_curves *qed_curves_new(const char *path, qed_word_metric metric);
void qed_curves_free(qed_curves *curves);

// Adds a stage, and returns its empty array of qed_mark to fill. `name` is one of qed's own.
GArray *qed_curves_begin(qed_curves *curves, const char *name);
bool qed_curves_write(const qed_curves *curves, GError **error);

// What a qed_mark's metric is called.
const char *qed_metric_name(qed_word_metric metric, int output);
