#include "host/base/digest.h"
#include "tests/support/support.h"

// The first two values are the examples of FIPS 180-2.
static void bytes_hash_to_the_published_value(G_GNUC_UNUSED void **state)
{
    g_autofree char *hash = qed_sha256("abc", 3);
    assert_string_equal(hash, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void a_file_of_many_chunks_hashes_to_the_published_value(G_GNUC_UNUSED void **state)
{
    g_autofree char *million = g_strnfill(1000000, 'a');
    write_text("file", million);
    g_autofree char *hash = qed_sha256_file("file", NULL);
    assert_string_equal(hash, "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

static void a_file_gets_the_name_that_git_gives_it(G_GNUC_UNUSED void **state)
{
    write_text("file", "test content\n");
    g_autofree char *hash = qed_git_sha1_file("file", NULL);
    assert_string_equal(hash, "d670460b4b4aece5915caf5c68d12f560a9fe3e4");
}

static void an_unreadable_file_is_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    assert_null(qed_sha256_file(".", &error));
    assert_contains(error->message, "cannot read .: Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_hash_to_the_published_value),
        scratch_test(a_file_of_many_chunks_hashes_to_the_published_value),
        scratch_test(a_file_gets_the_name_that_git_gives_it),
        scratch_test(an_unreadable_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
