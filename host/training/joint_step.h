// One step's gradient, as several ranks make it together.
#pragma once

#include "host/training/network.h"
#include "host/training/ranks.h"

typedef struct qed_joint_step qed_joint_step;

qed_joint_step *qed_joint_step_new(qed_network *network, const qed_ranks *ranks);
void qed_joint_step_free(qed_joint_step *joint);

// As qed_network_learn. Every rank passes all the step's items, learns from its share of them, and
// ends with the gradient and the loss of all.
bool qed_joint_step_learn(qed_joint_step *joint, const GPtrArray *items,
                          const qed_objective *objective, long step, double *loss, GError **error);
