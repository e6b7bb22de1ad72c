// The members of one or more models, which answer as one.
#pragma once

#include "host/models/model.h"

typedef struct {
    GString *name;      // the models' names, joined by "+"
    GPtrArray *members; // of qed_member; the models own them
    unsigned flags;     // of every row
} qed_ensemble;

// `pair` is the text's languages as from qed_parse_pair, or NULL if they are unknown. Fails if no
// member supplies some output. Clear the ensemble either way.
bool qed_ensemble_init(qed_ensemble *ensemble, qed_model *const *models, size_t count,
                       const char *pair, GError **error);
void qed_ensemble_clear(qed_ensemble *ensemble);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_ensemble, qed_ensemble_clear)
