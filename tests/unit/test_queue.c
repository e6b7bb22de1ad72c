#include "host/daemon/queue.h"
#include "tests/support/support.h"

enum { TICKETS = 64 };
static const char alice = 'a', bob = 'b';

typedef struct {
    qed_queue *queue;
    qed_ticket tickets[TICKETS];
    int count;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = g_new0(fixture, 1);
    f->queue = qed_queue_new();
    return 0;
}

static int tear_down(void **state)
{
    g_autofree fixture *f = *state;
    for (int i = 0; i < f->count; i++)
        qed_queue_remove(f->queue, &f->tickets[i]);
    const size_t left = qed_queue_cost(f->queue);
    qed_queue_free(f->queue);
    return left != 0;
}

static void push(fixture *f, const char *owner, size_t cost, int count)
{
    for (; count > 0; count--, f->count++) {
        f->tickets[f->count] = (qed_ticket){.cost = cost, .owner = owner};
        qed_queue_push(f->queue, &f->tickets[f->count]);
    }
}

// `expected` has each ticket's owner, or an "s" for a small request.
static void assert_batch(fixture *f, size_t budget, const char *expected)
{
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    qed_queue_take(f->queue, budget, batch);
    char owners[TICKETS + 1] = "";
    for (unsigned i = 0; i < batch->len; i++) {
        const char *owner = ((const qed_ticket *)batch->pdata[i])->owner;
        owners[i] = *(owner ? owner : "s");
    }
    assert_string_equal(owners, expected);
}

static void clients_get_equal_shares_of_text(void **state)
{
    push(*state, &alice, 256, 20);
    push(*state, &bob, 512, 2);
    assert_batch(*state, 3072, "aabaabaaaa");
}

static void small_requests_and_bulk_work_each_get_half(void **state)
{
    push(*state, &alice, 100, 20);
    push(*state, NULL, 100, 4);
    assert_batch(*state, 600, "aaasss");
    assert_batch(*state, 600, "aaasaa");
}

static void a_ticket_above_the_budget_goes_alone(void **state)
{
    push(*state, &alice, 100000, 1);
    push(*state, &alice, 10, 1);
    assert_batch(*state, 600, "a");
    assert_batch(*state, 600, "a");
    assert_batch(*state, 600, "");
}

static void returned_tickets_go_first_and_isolated_ones_apart(void **state)
{
    fixture *f = *state;
    push(f, &alice, 100, 3);
    qed_queue_remove(f->queue, &f->tickets[2]);
    qed_queue_return(f->queue, &f->tickets[2]);
    qed_queue_remove(f->queue, &f->tickets[0]);
    qed_queue_isolate(f->queue, &f->tickets[0]);
    assert_int_equal(qed_queue_cost(f->queue), 200);
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    qed_queue_take(f->queue, 600, taken);
    qed_queue_take_isolated(f->queue, taken);
    assert_int_equal(taken->len, 3);
    for (int i = 0; i < 3; i++)
        assert_ptr_equal(taken->pdata[i], &f->tickets[2 - i]);
}

#define queue_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        queue_test(clients_get_equal_shares_of_text),
        queue_test(small_requests_and_bulk_work_each_get_half),
        queue_test(a_ticket_above_the_budget_goes_alone),
        queue_test(returned_tickets_go_first_and_isolated_ones_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
