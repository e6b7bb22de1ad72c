#include "host/text/tokenizer.h"
#include "tests/support/support.h"
#include "tests/support/tiny_tokenizer.h"

static void tiny_model_is_reproducible(G_GNUC_UNUSED void **state)
{
    write_tiny_tokenizer("first.model");
    write_tiny_tokenizer("second.model");
    g_auto(outcome) comparison = run_shell("cmp first.model second.model");
    assert_int_equal(comparison.status, 0);
    g_autoptr(qed_tokenizer) tokenizer = qed_tokenizer_open("first.model", NULL);
    assert_int_equal(qed_tokenizer_size(tokenizer), TINY_TOKENIZER_PIECES + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(tiny_model_is_reproducible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
