// The work that waits for one member. Clients take turns, by the size of their segments.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Whatever is queued begins with this.
typedef struct {
    GList link;
    struct qed_flow *flow; // NULL while it is in no queue
    size_t cost;
    const void *owner; // NULL for a small request, which goes ahead of bulk work
} qed_ticket;

typedef struct qed_queue qed_queue;

qed_queue *qed_queue_new(void);
// It must be empty.
void qed_queue_free(qed_queue *queue);

void qed_queue_push(qed_queue *queue, qed_ticket *ticket);
// Ahead of its owner's others.
void qed_queue_return(qed_queue *queue, qed_ticket *ticket);
// Keeps it out of all batches.
void qed_queue_isolate(qed_queue *queue, qed_ticket *ticket);
// Does nothing if it is not queued.
void qed_queue_remove(qed_queue *queue, qed_ticket *ticket);

// Of what can be batched.
size_t qed_queue_cost(const qed_queue *queue);
bool qed_queue_has_bulk(const qed_queue *queue);
bool qed_queue_has_small(const qed_queue *queue);
bool qed_queue_has_isolated(const qed_queue *queue);

// Moves tickets of up to `budget` in all to `batch`, but at least one if there is any. Small
// requests and bulk work are each sure of half.
void qed_queue_take(qed_queue *queue, size_t budget, GPtrArray *batch);
void qed_queue_take_small(qed_queue *queue, size_t budget, GPtrArray *batch);
void qed_queue_take_isolated(qed_queue *queue, GPtrArray *batch);
