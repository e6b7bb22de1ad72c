#include "host/base/key_table.h"
#include "tests/support/support.h"

enum { KEYS = 20000 };

static uint64_t key_of(unsigned number)
{
    return qed_key_add(7, number);
}

static void keys_depend_on_their_parts_and_their_order(G_GNUC_UNUSED void **state)
{
    // Models store tables of these. It is the first output of SplitMix64 from a seed of 0.
    assert_int_equal(qed_key_add(0, 0), 0xe220a8397b1dcdaf);
    assert_int_not_equal(qed_key_add(qed_key_add(0, 1), 2), qed_key_add(qed_key_add(0, 2), 1));
}

static void stored_keys_are_found_and_others_seldom(G_GNUC_UNUSED void **state)
{
    const qed_key_table made = qed_key_table_new(KEYS);
    for (unsigned i = 1; i <= KEYS; i++)
        qed_key_table_put(made, key_of(i), (uint16_t)i);
    g_autoptr(GBytes) bytes = qed_key_table_bytes(made);
    assert_true(g_bytes_get_size(bytes) <= (KEYS + 1) * (size_t)QED_KEY_BYTES);
    const qed_key_table table = qed_key_table_view(bytes);
    int wrong = 0, invented = 0;
    for (unsigned i = 1; i <= KEYS; i++) {
        wrong += qed_key_table_get(table, key_of(i)) != i;
        invented += qed_key_table_get(table, key_of(KEYS + i)) != 0;
    }
    assert_in_range(wrong, 0, KEYS / 5000);
    assert_in_range(invented, 0, KEYS / 2000);
}

// These keys all belong in the last slot, so the search goes round the end.
static void the_first_value_stays_and_a_full_table_takes_no_more(G_GNUC_UNUSED void **state)
{
    const qed_key_table table = qed_key_table_new(4);
    g_autoptr(GBytes) owner = qed_key_table_bytes(table);
    for (uint16_t i = 0; i <= table.size; i++) {
        qed_key_table_put(table, UINT64_MAX - i, i + 1);
        qed_key_table_put(table, UINT64_MAX - i, 99);
    }
    for (uint16_t i = 0; i <= table.size; i++)
        assert_int_equal(qed_key_table_get(table, UINT64_MAX - i), i < table.size ? i + 1 : 0);
}

static void any_bytes_can_be_searched(G_GNUC_UNUSED void **state)
{
    static const size_t sizes[] = {0, 3, 4, 4097};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GBytes) bytes = g_bytes_new_take(g_strnfill(sizes[i], 'x'), sizes[i]);
        assert_int_equal(qed_key_table_get(qed_key_table_view(bytes), 0), 0);
        assert_int_equal(qed_key_table_get(qed_key_table_view(bytes), UINT64_MAX), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_depend_on_their_parts_and_their_order),
        cmocka_unit_test(stored_keys_are_found_and_others_seldom),
        cmocka_unit_test(the_first_value_stays_and_a_full_table_takes_no_more),
        cmocka_unit_test(any_bytes_can_be_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
