// A worker's part in one route. The worker's three threads share it.
#pragma once

#include "host/models/model.h"
#include "host/net/messages.h"

#include <stdatomic.h>

// Carries messages from any thread to the daemon.
typedef struct {
    GAsyncQueue *letters; // of qed_letter
    int bell;
} qed_outbox;

typedef struct {
    const Qed__Load *load;
    qed_arena *arena; // holds `load`
    qed_outbox outbox;
    atomic_bool cancelled;
    qed_model *model;        // from the fetcher, with the member open
    struct qed_stage *stage; // the executor's own
} qed_assignment;

typedef struct {
    qed_assignment *about; // the letter is void once this is cancelled
    GBytes *bytes;
} qed_letter;

qed_assignment *qed_assignment_new(const Qed__Load *load, qed_arena *arena, qed_outbox outbox);
qed_assignment *qed_assignment_ref(qed_assignment *assignment);
void qed_assignment_unref(qed_assignment *assignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_assignment, qed_assignment_unref)

void qed_post(qed_assignment *about, const Qed__FromWorker *message);
// `failure` is NULL if the stage is ready.
void qed_post_loaded(qed_assignment *about, int batch_tokens, const GError *failure);

void qed_letter_free(qed_letter *letter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_letter, qed_letter_free)
