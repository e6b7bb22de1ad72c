// Bulk work is served by deficit round robin.
#include "host/daemon/queue.h"

enum { QUANTUM = 512 };

typedef struct qed_flow {
    GQueue tickets;
    GList turn;
    size_t credit;
} flow;

struct qed_queue {
    flow small, isolated;
    GHashTable *flows; // by owner; none is empty
    GQueue turns;
    size_t cost;
};

qed_queue *qed_queue_new(void)
{
    qed_queue *queue = g_new0(qed_queue, 1);
    queue->flows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return queue;
}

void qed_queue_free(qed_queue *queue)
{
    g_hash_table_unref(queue->flows);
    g_free(queue);
}

static flow *flow_of(qed_queue *queue, const void *owner)
{
    if (!owner)
        return &queue->small;
    flow *found = g_hash_table_lookup(queue->flows, owner);
    if (found)
        return found;
    found = g_new0(flow, 1);
    found->turn.data = found;
    g_queue_push_tail_link(&queue->turns, &found->turn);
    g_hash_table_insert(queue->flows, (void *)owner, found);
    return found;
}

static void enter(qed_queue *queue, qed_ticket *ticket, flow *to, void (*push)(GQueue *, GList *))
{
    ticket->link = (GList){.data = ticket};
    ticket->flow = to;
    push(&to->tickets, &ticket->link);
    queue->cost += to == &queue->isolated ? 0 : ticket->cost;
}

void qed_queue_push(qed_queue *queue, qed_ticket *ticket)
{
    enter(queue, ticket, flow_of(queue, ticket->owner), g_queue_push_tail_link);
}

void qed_queue_return(qed_queue *queue, qed_ticket *ticket)
{
    enter(queue, ticket, flow_of(queue, ticket->owner), g_queue_push_head_link);
}

void qed_queue_isolate(qed_queue *queue, qed_ticket *ticket)
{
    enter(queue, ticket, &queue->isolated, g_queue_push_tail_link);
}

void qed_queue_remove(qed_queue *queue, qed_ticket *ticket)
{
    flow *from = g_steal_pointer(&ticket->flow);
    if (!from)
        return;
    g_queue_unlink(&from->tickets, &ticket->link);
    if (from == &queue->isolated)
        return;
    queue->cost -= ticket->cost;
    if (from != &queue->small && from->tickets.length == 0) {
        g_queue_unlink(&queue->turns, &from->turn);
        g_hash_table_remove(queue->flows, ticket->owner);
    }
}

size_t qed_queue_cost(const qed_queue *queue)
{
    return queue->cost;
}

bool qed_queue_has_bulk(const qed_queue *queue)
{
    return queue->turns.length > 0;
}

bool qed_queue_has_small(const qed_queue *queue)
{
    return queue->small.tickets.length > 0;
}

bool qed_queue_has_isolated(const qed_queue *queue)
{
    return queue->isolated.tickets.length > 0;
}

typedef struct {
    qed_queue *queue;
    GPtrArray *batch;
    size_t spent;
} taking;

// The first is taken whatever it costs, or a long one would never find room.
static bool fits(const taking *t, const qed_ticket *ticket, size_t budget)
{
    return ticket && (t->batch->len == 0 || t->spent + ticket->cost <= budget);
}

static void take(taking *t, qed_ticket *ticket)
{
    qed_queue_remove(t->queue, ticket);
    g_ptr_array_add(t->batch, ticket);
    t->spent += ticket->cost;
}

static void take_small(taking *t, size_t budget)
{
    for (qed_ticket *next; fits(t, next = g_queue_peek_head(&t->queue->small.tickets), budget);)
        take(t, next);
}

// A segment whose turn has come, or NULL.
static qed_ticket *next_bulk(qed_queue *queue)
{
    for (flow *first; (first = g_queue_peek_head(&queue->turns));) {
        qed_ticket *ticket = g_queue_peek_head(&first->tickets);
        if (first->credit >= ticket->cost)
            return ticket;
        first->credit += QUANTUM;
        g_queue_push_tail_link(&queue->turns, g_queue_pop_head_link(&queue->turns));
    }
    return NULL;
}

static void take_bulk(taking *t, size_t budget)
{
    for (qed_ticket *next; fits(t, next = next_bulk(t->queue), budget);) {
        next->flow->credit -= next->cost;
        take(t, next);
    }
}

void qed_queue_take(qed_queue *queue, size_t budget, GPtrArray *batch)
{
    taking t = {queue, batch, 0};
    take_bulk(&t, budget / 2);
    take_small(&t, budget);
    take_bulk(&t, budget);
}

void qed_queue_take_small(qed_queue *queue, size_t budget, GPtrArray *batch)
{
    take_small(&(taking){queue, batch, 0}, budget);
}

void qed_queue_take_isolated(qed_queue *queue, GPtrArray *batch)
{
    take(&(taking){queue, batch, 0}, g_queue_peek_head(&queue->isolated.tickets));
}
