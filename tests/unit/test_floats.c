#include "host/base/floats.h"
#include "tests/support/support.h"

enum { F16_INFINITY = 0x7c00, BF16_INFINITY = 0x7f80, SIGN = 0x8000 };

static void every_half_has_its_defined_value(G_GNUC_UNUSED void **state)
{
    for (int bits = 0; bits < F16_INFINITY; bits++) {
        const int exponent = bits >> 10, fraction = bits & 1023;
        const double value = ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
        assert_near(qed_from_f16(bits), value, 0);
        assert_near(qed_from_f16(bits | SIGN), -value, 0);
    }
    assert_true(qed_from_f16(F16_INFINITY | SIGN) == -INFINITY);
    assert_true(isnan(qed_from_f16(F16_INFINITY + 1)));
    assert_near(qed_from_bf16(0xc049), -3.140625, 0);
}

static void check_rounding(uint16_t (*narrow)(float), float (*widen)(uint16_t), int infinity)
{
    for (int bits = 0; bits + 1 < infinity; bits++) {
        const float low = widen(bits), step = widen(bits + 1) - low;
        assert_int_equal(narrow(low), bits);
        assert_int_equal(narrow(-low), bits | SIGN);
        assert_int_equal(narrow(low + 0.49F * step), bits);
        assert_int_equal(narrow(low + 0.51F * step), bits + 1);
        assert_int_equal(narrow(low + 0.5F * step), bits + bits % 2);
    }
}

static void narrowing_rounds_to_nearest_even(G_GNUC_UNUSED void **state)
{
    check_rounding(qed_to_f16, qed_from_f16, F16_INFINITY);
    check_rounding(qed_to_bf16, qed_from_bf16, BF16_INFINITY);
}

static void a_half_saturates(G_GNUC_UNUSED void **state)
{
    assert_near(qed_from_f16(qed_to_f16(65520)), 65504, 0);
    assert_near(qed_from_f16(qed_to_f16(-1e30F)), -65504, 0);
    assert_true(isnan(qed_from_f16(qed_to_f16(NAN))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_has_its_defined_value),
        cmocka_unit_test(narrowing_rounds_to_nearest_even),
        cmocka_unit_test(a_half_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
