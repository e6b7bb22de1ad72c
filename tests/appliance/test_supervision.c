#include "firmware/core/supervisor.h"
#include "tests/appliance/bench.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND };

// Of the next `milliseconds`, those in which a signal is on.
static uint32_t time_on(const bool *signal, uint32_t milliseconds)
{
    uint32_t on = 0;
    for (uint32_t i = 0; i < milliseconds; i++) {
        bench_run(1);
        on += *signal;
    }
    return on;
}

static void a_hung_host_shows_on_the_led_and_is_reset(G_GNUC_UNUSED void **state)
{
    bench.reset_after_ms = 10 * SECOND;
    assert_int_equal(time_on(&bench.signals.host_led, 20 * SECOND), 0);
    assert_true(bench.signals.model_led);
    assert_in_range(bench.chip_beats, 40, 43);

    bench.host = HOST_DEAD;
    assert_int_equal(time_on(&bench.signals.host_reset, 4 * SECOND), 0);
    assert_int_equal(time_on(&bench.signals.host_led, 2 * SECOND), SECOND);
    assert_int_equal(time_on(&bench.signals.host_reset, 3 * SECOND), 0);
    assert_int_equal(time_on(&bench.signals.host_reset, 10 * SECOND), QED_RESET_PULSE_MS);
    assert_int_equal(bench_status()->host, QED__CHIP_STATUS__HOST__HUNG);

    bench_restart_host();
    assert_int_equal(time_on(&bench.signals.host_reset, MINUTE), 0);
    const Qed__ChipStatus *status = bench_status();
    assert_int_equal(status->host, QED__CHIP_STATUS__HOST__READY);
    assert_int_equal(status->counts->host_losses, 1);
    assert_int_equal(status->counts->host_resets, 1);
}

static void a_host_that_took_leave_or_never_came_is_not_reset(G_GNUC_UNUSED void **state)
{
    for (int never_came = 0; never_came < 2; never_came++) {
        bench_restart_host();
        bench.reset_after_ms = 5 * SECOND;
        bench_run(SECOND);
        bench.reset_after_ms = never_came ? 5 * SECOND : 0;
        bench_run(SECOND + 100);
        bench.host = HOST_DEAD;
        if (never_came)
            bench_boot();
        assert_int_equal(time_on(&bench.signals.host_reset, 20 * SECOND), 0);
        assert_int_equal(time_on(&bench.signals.host_led, SECOND), SECOND);
    }
}

static uint32_t minutes_to_reset(qed_supervisor *supervisor, uint32_t *now)
{
    const uint32_t start = *now, resets = supervisor->resets;
    while (supervisor->resets == resets && *now - start < 100 * MINUTE)
        qed_supervisor_tend(supervisor, *now += SECOND);
    return (*now - start) / MINUTE;
}

static void stay_up(qed_supervisor *supervisor, uint32_t *now, int minutes)
{
    const qed_HostStatus beat = {.ready = true, .reset_after_ms = MINUTE};
    for (int i = 0; i < minutes * 60; i++) {
        qed_supervisor_hear(supervisor, &beat, *now += SECOND);
        qed_supervisor_tend(supervisor, *now);
    }
}

static void resets_back_off_until_the_host_has_stayed_up(G_GNUC_UNUSED void **state)
{
    static const uint32_t waits[] = {1, 2, 4, 8, 16, 32, 32};
    qed_supervisor supervisor = {0};
    uint32_t now = UINT32_MAX - 20 * MINUTE;
    stay_up(&supervisor, &now, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
        assert_int_equal(minutes_to_reset(&supervisor, &now), waits[i]);
    stay_up(&supervisor, &now, 9);
    assert_int_equal(minutes_to_reset(&supervisor, &now), 32);
    stay_up(&supervisor, &now, 11);
    assert_int_equal(minutes_to_reset(&supervisor, &now), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        bench_test(a_hung_host_shows_on_the_led_and_is_reset),
        bench_test(a_host_that_took_leave_or_never_came_is_not_reset),
        cmocka_unit_test(resets_back_off_until_the_host_has_stayed_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
