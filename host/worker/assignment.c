#include "host/worker/assignment.h"

#include "host/net/bell.h"

qed_assignment *qed_assignment_new(const Qed__Load *load, qed_arena *arena, qed_outbox outbox)
{
    qed_assignment *assignment = g_atomic_rc_box_new0(qed_assignment);
    assignment->load = load;
    assignment->arena = qed_arena_ref(arena);
    assignment->outbox = outbox;
    return assignment;
}

qed_assignment *qed_assignment_ref(qed_assignment *assignment)
{
    return g_atomic_rc_box_acquire(assignment);
}

static void clear(void *data)
{
    qed_assignment *assignment = data;
    qed_model_free(assignment->model);
    qed_arena_unref(assignment->arena);
}

void qed_assignment_unref(qed_assignment *assignment)
{
    if (assignment)
        g_atomic_rc_box_release_full(assignment, clear);
}

void qed_post(qed_assignment *about, const Qed__FromWorker *message)
{
    qed_letter *letter = g_new(qed_letter, 1);
    *letter = (qed_letter){qed_assignment_ref(about), qed_pack(&message->base)};
    g_async_queue_push(about->outbox.letters, letter);
    qed_bell_ring(about->outbox.bell);
}

void qed_post_loaded(qed_assignment *about, int batch_tokens, const GError *failure)
{
    Qed__Loaded loaded = QED__LOADED__INIT;
    loaded.route = about->load->route;
    loaded.batch_tokens = batch_tokens;
    loaded.error = failure ? failure->message : NULL;
    qed_post(about, &(Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, LOADED, loaded, &loaded));
}

void qed_letter_free(qed_letter *letter)
{
    qed_assignment_unref(letter->about);
    g_bytes_unref(letter->bytes);
    g_free(letter);
}
