// The worker processes that a daemon starts for its own machine. One that ends is started again.
#pragma once

#include "host/base/error.h"
#include "host/base/observer.h"

typedef struct qed_children qed_children;

// To the arguments in each of `commands`, which may be NULL, "--connect ADDRESS" is added.
qed_children *qed_children_new(const GPtrArray *commands, char **environment, const char *address,
                               const qed_observer *observer);
// Kills them.
void qed_children_free(qed_children *children);

// Starts those that are due. They die with the thread that calls this.
void qed_children_tend(qed_children *children, gint64 now);

// Those that have neither joined nor ended since the daemon started.
unsigned qed_children_expected(const qed_children *children);

// These do nothing for the id of any other process.
void qed_children_note_joined(qed_children *children, GPid pid);
void qed_children_note_sound(qed_children *children, GPid pid);
void qed_children_kill(qed_children *children, GPid pid);
