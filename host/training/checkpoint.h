// Where a stage of training stands, in one file that is replaced atomically.
#pragma once

#include "host/models/model.h"
#include "host/training/parameters.h"

// One evaluation.
typedef struct {
    float epoch, loss; // the loss is the mean on the training data since the evaluation before
    float metrics[QED_OUTPUTS];
} qed_mark;

typedef struct {
    long step;
    float loss_sum, loss_steps; // since the last evaluation
    GArray *marks;              // of qed_mark
} qed_progress;

bool qed_checkpoint_save(const char *path, const qed_progress *progress,
                         const qed_parameters *parameters, GError **error);

// Fills `progress`, whose `marks` are empty, and returns the tensors for qed_parameters_restore.
qed_tensors *qed_checkpoint_open(const char *path, qed_progress *progress, GError **error);
