#include "host/daemon/planner.h"
#include "tests/support/support.h"

enum { MOST = 8 };

// A layer takes 10 of memory, and running any of a member takes 5 more.
typedef struct {
    uint64_t memory[MOST];
    double speeds[MOST]; // 0 counts as 1, and a negative one cannot run anything
    int layers[MOST];
    bool force_cut;
} farm;

// Such as "a:0=6,1=6 b:2=1": each chain's member, and each of its devices' layers.
static void assert_plan(farm given, const char *expected)
{
    qed_fit fits[MOST];
    qed_demand demands[MOST];
    qed_planning planning = {given.memory, 0, demands, 0, given.force_cut};
    for (size_t *d = &planning.device_count; *d < MOST && given.memory[*d]; ++*d)
        fits[*d] = (qed_fit){given.speeds[*d] == 0 ? 1 : fmax(given.speeds[*d], 0), 5, 10};
    for (size_t *m = &planning.demand_count; *m < MOST && given.layers[*m]; ++*m)
        demands[*m] = (qed_demand){given.layers[*m], fits};
    g_autoptr(GArray) chains = qed_plan(&planning);
    g_autoptr(GString) shown = g_string_new(NULL);
    for (unsigned c = 0; c < chains->len; c++) {
        const qed_chain *chain = &g_array_index(chains, qed_chain, c);
        g_string_append_printf(shown, " %c", (int)('a' + chain->demand));
        int next = 0;
        for (unsigned s = 0; s < chain->shares->len; s++) {
            const qed_share *share = &g_array_index(chain->shares, qed_share, s);
            assert_int_equal(share->first, next);
            assert_true(share->bytes <= given.memory[share->device]);
            given.memory[share->device] -= share->bytes;
            next = share->end;
            g_string_append_printf(shown, "%c%zu=%d", s ? ',' : ':', share->device,
                                   share->end - share->first);
        }
        assert_int_equal(next, given.layers[chain->demand]);
    }
    assert_string_equal(g_strchug(shown->str), expected);
}

static void a_member_that_fits_is_copied_whole(G_GNUC_UNUSED void **state)
{
    assert_plan((farm){{125, 125}, {1, 2}, {12}, false}, "a:1=12 a:0=12");
    assert_plan((farm){{125, 125}, {-1, 1}, {12}, false}, "a:1=12");
    assert_plan((farm){{125, 60}, .layers = {12}}, "a:0=12");
}

static void unequal_devices_finish_together(G_GNUC_UNUSED void **state)
{
    assert_plan((farm){{124, 124}, {1, 1.1}, {12}, false}, "a:0=6,1=6");
    assert_plan((farm){{124, 124}, {1, 3}, {12}, false}, "a:0=3,1=9");
    assert_plan((farm){{124, 75}, {1, 3}, {12}, false}, "a:0=5,1=7");
}

static void small_devices_form_as_many_chains_as_they_can(G_GNUC_UNUSED void **state)
{
    assert_plan((farm){{65, 65, 65, 65}, .layers = {12}}, "a:0=6,1=6 a:2=6,3=6");
    assert_plan((farm){{65, 125, 65}, .layers = {12}}, "a:1=12 a:0=6,2=6");
    assert_plan((farm){{65, 65, 65}, .layers = {12}}, "a:0=4,1=4,2=4");
    assert_plan((farm){{65, 65, 65}, {1, 1, 0.01}, {12}, false}, "a:0=6,1=6");
}

static void what_has_no_room_gets_no_chain(G_GNUC_UNUSED void **state)
{
    assert_plan((farm){{65, 64}, .layers = {12}}, "");
    assert_plan((farm){{0}, .layers = {12}}, "");
    assert_plan((farm){{14, 14}, .layers = {1}}, "");
    assert_plan((farm){{130}, .layers = {12, 12}}, "a:0=12");
}

static void a_cut_can_be_forced(G_GNUC_UNUSED void **state)
{
    assert_plan((farm){{999, 999, 999}, {0}, {12}, true}, "a:0=4,1=4,2=4");
    assert_plan((farm){{999, 999}, {1, 99}, {12}, true}, "a:0=1,1=11");
    assert_plan((farm){{999, 999, 999, 999}, {0}, {3}, true}, "a:0=2,1=1 a:2=2,3=1");
    assert_plan((farm){{999, 999}, {0}, {1}, true}, "a:0=1 a:1=1");
    assert_plan((farm){{999}, {0}, {12}, true}, "a:0=12");
}

static void members_share_the_devices(G_GNUC_UNUSED void **state)
{
    assert_plan((farm){{250, 250}, .layers = {12, 12}}, "a:0=12 b:1=12 a:1=12 b:0=12");
    assert_plan((farm){{125, 125, 125, 125}, .layers = {12, 12}}, "a:0=12 b:1=12 a:2=12 b:3=12");
    assert_plan((farm){{80, 70}, .layers = {12, 1}}, "b:0=1 a:0=6,1=6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_that_fits_is_copied_whole),
        cmocka_unit_test(unequal_devices_finish_together),
        cmocka_unit_test(small_devices_form_as_many_chains_as_they_can),
        cmocka_unit_test(what_has_no_room_gets_no_chain),
        cmocka_unit_test(a_cut_can_be_forced),
        cmocka_unit_test(members_share_the_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
