// Fills the routes with batches, and takes in their answers.
#pragma once

#include "host/daemon/routes.h"

void qed_dispatch(qed_daemon *daemon);
// `answer` lies in `arena`.
void qed_take_answer(qed_daemon *daemon, qed_hand *from, const Qed__Answer *answer,
                     qed_arena *arena);
