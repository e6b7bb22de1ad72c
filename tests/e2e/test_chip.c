// What `qed chip` and its relatives do without a chip. tests/firmware has the rest.
#include "firmware/core/storage.h"
#include "tests/support/support.h"

#include <pty.h>
#include <unistd.h>

static void assert_ends(int status, const char *command, const char *reason)
{
    g_auto(outcome) result = run_shell("%s </dev/null", command);
    assert_contains(result.err, reason);
    assert_int_equal(result.status, status);
}

static void provisioning_seals_the_image_for_its_owner(G_GNUC_UNUSED void **state)
{
    assert_ends(0, "qed keygen --chip owner", "owner.key, which is secret");
    assert_ends(1, "qed keygen --chip owner", "will not replace owner.key");
    assert_ends(0, "qed chip provision qed-micro --key owner.key -o flash", "");
    g_autofree char *bytes = read_text("flash");
    const qed_chip_storage *storage = (const qed_chip_storage *)bytes;
    const qed_slot *first = &storage->slots[0];
    write_bytes("image", first->image, first->seal.claim.size);
    write_bytes("claim", &first->seal.claim, sizeof first->seal.claim);
    write_bytes("signature", first->seal.signature, QED_SIGNATURE_BYTES);
    write_bytes("public", storage->owner, QED_OWNER_KEY_BYTES);
    assert_ends(0,
                "cmp image '" QED_SOURCE_DIR "/host/weights/qed-micro/model.chip' && "
                "openssl pkey -in owner.key -pubout -outform DER | tail -c 32 | cmp - public && "
                "openssl pkeyutl -verify -rawin -inkey owner.key -in claim -sigfile signature",
                "");
}

static void wrong_keys_and_images_are_refused(G_GNUC_UNUSED void **state)
{
    assert_ends(0, "qed keygen --chip owner && qed keygen daemon", "");
    assert_ends(1, "qed chip provision qed-micro --key daemon.key -o flash", "keygen --chip");
    assert_ends(1, "qed chip provision qed-tiny --key owner.key -o flash", "not a chip image");
    assert_ends(2, "qed chip provision qed-micro --key owner.key -o owner.key", "also an input");
    assert_ends(1,
                "head -c 9999 '" QED_SOURCE_DIR "/host/weights/qed-micro/model.chip' >cut.chip; "
                "qed chip update cut.chip --key owner.key --serial none",
                "damaged");
    assert_false(g_file_test("flash", G_FILE_TEST_EXISTS));
}

static void wrong_calls_are_explained(G_GNUC_UNUSED void **state)
{
    assert_ends(2, "qed chip", "expected (score");
    assert_ends(2, "qed chip flash", "score, status, update or provision, not 'flash'");
    assert_ends(2, "qed chip status", "expected --serial DEVICE\nTry 'qed chip status --help'");
    assert_ends(2, "qed chip update qed-micro --serial none", "expected --key");
    assert_ends(2, "qed chip score --serial none --share 0.1 --accuracy 0.4", "--share or");
    assert_ends(2, "qed chip score --serial none --share 50", "from 0 to 1");
    assert_ends(2, "qed chip score --serial none --share inf", "from 0 to 1");
    assert_ends(2, "qed serve --serial none --reset-after 1", "--reset-after takes 0, or");
}

static void a_port_without_a_chip_is_reported(G_GNUC_UNUSED void **state)
{
    write_text("file", "kept");
    assert_ends(1, "qed chip status --serial none", "cannot open none");
    assert_ends(1, "qed chip status --serial file", "file is not a serial port");
    assert_ends(1, "qed serve -m qed-tiny --workers 0 --listen d --serial file", "not a serial");
    g_autofree char *text = read_text("file");
    assert_string_equal(text, "kept");

    int master = 0, slave = 0;
    assert_int_equal(openpty(&master, &slave, NULL, NULL, NULL), 0);
    assert_int_equal(symlink(ttyname(slave), "port"), 0);
    assert_ends(1, "qed chip status --serial port --wait 0.1", "no chip answered at port");
    close(master);
    close(slave);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(provisioning_seals_the_image_for_its_owner),
        scratch_test(wrong_keys_and_images_are_refused),
        scratch_test(wrong_calls_are_explained),
        scratch_test(a_port_without_a_chip_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
