#include "tests/appliance/bench.h"

#include <string.h>

#define NEW_HTER 0.125F

typedef struct {
    fake_image image;
    qed_seal seal;
} update;

static update sign(const qed_owner *owner, const char *name, bool fails_self_test)
{
    g_autoptr(GBytes) image = make_fake_image(name, NEW_HTER, fails_self_test);
    update made = {.image = *(const fake_image *)g_bytes_get_data(image, NULL)};
    assert_true(qed_owner_seal(owner, image, bench_status()->generation + 1, &made.seal, NULL));
    return made;
}

static const Qed__FromChip *begin(update *it)
{
    Qed__UpdateBegin message = QED__UPDATE_BEGIN__INIT;
    message.generation = it->seal.claim.generation;
    message.size = it->seal.claim.size;
    message.digest = (ProtobufCBinaryData){QED_DIGEST_BYTES, it->seal.claim.digest};
    message.signature = (ProtobufCBinaryData){QED_SIGNATURE_BYTES, it->seal.signature};
    return bench_ask(QED_TO_CHIP(UPDATE_BEGIN, update_begin, &message));
}

static const Qed__FromChip *add(update *it, uint32_t offset, size_t size)
{
    Qed__UpdatePiece message = QED__UPDATE_PIECE__INIT;
    message.offset = offset;
    message.data = (ProtobufCBinaryData){size, (uint8_t *)it + offset % sizeof it->image};
    return bench_ask(QED_TO_CHIP(UPDATE_PIECE, update_piece, &message));
}

static const Qed__FromChip *end(const update *it)
{
    Qed__UpdateEnd message = QED__UPDATE_END__INIT;
    message.generation = it->seal.claim.generation;
    return bench_ask(QED_TO_CHIP(UPDATE_END, update_end, &message));
}

static bool is_accepted(const Qed__FromChip *reply)
{
    return reply && reply->body_case == QED__FROM_CHIP__BODY_STATUS;
}

// Gives the reply to the last step that was tried.
static const Qed__FromChip *install(update it)
{
    const Qed__FromChip *reply = begin(&it);
    if (is_accepted(reply))
        reply = add(&it, 0, sizeof it.image);
    return is_accepted(reply) ? end(&it) : reply;
}

static void assert_invalid(const Qed__FromChip *reply, const char *reason)
{
    assert_refused(reply, QED__ERROR__CODE__INVALID, reason);
}

// Now, and after a restart.
static void assert_in_use(const char *name, float hter)
{
    for (int boots = 0; boots < 2; boots++) {
        const Qed__FromChip *reply = bench_ask(score_request("a", "b"));
        assert_scored(reply, QED__MAKER__MAKER_CHIP, hter);
        assert_string_equal(reply->scores->model, name);
        bench_boot();
    }
}

static void updates_take_the_slots_in_turn(G_GNUC_UNUSED void **state)
{
    static const char *const names[] = {"second", "third", "fourth"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Qed__ChipStatus *status = install(sign(bench.owner, names[i], false))->status;
        assert_int_equal(status->slot, (i + 1) % 2);
        assert_int_equal(status->generation, i + 2);
        assert_int_equal(status->counts->updates, 1);
        assert_in_use(names[i], NEW_HTER);
    }
}

static void steps_may_be_repeated_but_not_skipped(G_GNUC_UNUSED void **state)
{
    update it = sign(bench.owner, "new", false);
    assert_invalid(add(&it, 0, 100), "no update is under way");
    assert_invalid(end(&it), "no update is under way");
    assert_true(is_accepted(begin(&it)) && is_accepted(add(&it, 0, 100)));
    assert_true(is_accepted(add(&it, 0, 100)));
    assert_scored(bench_ask(score_request("a", "b")), QED__MAKER__MAKER_CHIP, OLD_HTER);
    assert_invalid(add(&it, 101, 10), "out of order");
    assert_invalid(add(&it, UINT32_MAX, 101), "out of order");
    assert_invalid(add(&it, 100, sizeof it.image - 99), "beyond");
    assert_invalid(end(&it), "missing");
    assert_true(is_accepted(add(&it, 100, sizeof it.image - 100)));
    assert_true(is_accepted(end(&it)) && is_accepted(end(&it)));
    assert_in_use("new", NEW_HTER);
}

static void nothing_is_written_without_the_owner(G_GNUC_UNUSED void **state)
{
    const update played = sign(bench.owner, "new", false);
    assert_true(is_accepted(install(played)));
    g_autofree qed_chip_storage *before = g_memdup2(bench.storage, sizeof *before);
    g_autoptr(qed_owner) stranger = make_owner("stranger.key");
    assert_invalid(install(sign(stranger, "other", false)), "not signed with this chip's");
    assert_invalid(install(played), "no newer");
    update changed = played;
    changed.seal.claim.generation++;
    assert_invalid(install(changed), "not signed with this chip's");
    changed.seal.claim.size = QED_CHIP_MAX_IMAGE_BYTES + 1;
    assert_invalid(install(changed), "larger than a slot");
    Qed__UpdateBegin bare = QED__UPDATE_BEGIN__INIT;
    assert_invalid(bench_ask(QED_TO_CHIP(UPDATE_BEGIN, update_begin, &bare)), "not signed");
    assert_memory_equal(before, bench.storage, sizeof *before);
}

static void a_blank_chip_offloads_all_and_takes_no_update(G_GNUC_UNUSED void **state)
{
    for (int filling = 0; filling <= QED_ERASED; filling += QED_ERASED) {
        memset(bench.storage, filling, sizeof *bench.storage);
        bench_boot();
        bench_run(1500);
        assert_false(bench.signals.model_led);
        assert_scored(bench_ask(score_request("a", "")), QED__MAKER__MAKER_HOST, HOST_HTER);
        assert_invalid(install(sign(bench.owner, "new", false)), "no owner's key");
    }
}

static void a_bad_image_is_rolled_back(G_GNUC_UNUSED void **state)
{
    update damaged = sign(bench.owner, "new", false);
    damaged.image.padding[100]++;
    assert_invalid(install(damaged), "not the one that was signed");
    assert_invalid(install(sign(bench.owner, "new", true)), "self-test");
    assert_int_equal(bench_status()->counts->rollbacks, 2);
    assert_in_use("old", OLD_HTER);
}

static void a_slot_that_decays_gives_way_to_the_other(G_GNUC_UNUSED void **state)
{
    assert_true(is_accepted(install(sign(bench.owner, "new", false))));
    bench.storage->slots[1].image[150] ^= 1;
    bench_boot();
    assert_int_equal(bench_status()->counts->rollbacks, 1);
    assert_in_use("old", OLD_HTER);
    assert_true(is_accepted(install(sign(bench.owner, "mended", false))));
    assert_in_use("mended", NEW_HTER);
}

// The spare slot holds a sound older model, which must not come back.
static void a_power_cut_at_any_step_leaves_a_working_model(G_GNUC_UNUSED void **state)
{
    assert_true(is_accepted(install(sign(bench.owner, "second", false))));
    g_autofree qed_chip_storage *before = g_memdup2(bench.storage, sizeof *before);
    const update it = sign(bench.owner, "third", false);
    for (uint32_t step = 1; step <= UPDATE_STEPS + 1; step++) {
        bench.steps_until_power_cut = step;
        assert_int_equal(install(it) == NULL, step <= UPDATE_STEPS);
        bench_boot();
        bench_restart_client();
        const Qed__FromChip *reply = bench_ask(score_request("a", "b"));
        assert_scored(reply, QED__MAKER__MAKER_CHIP, NEW_HTER);
        // Half of the seal's last byte may be all of it.
        if (step != UPDATE_STEPS)
            assert_string_equal(reply->scores->model, step < UPDATE_STEPS ? "second" : "third");
        *bench.storage = *before;
        bench_boot();
        bench_restart_client();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        bench_test(updates_take_the_slots_in_turn),
        bench_test(steps_may_be_repeated_but_not_skipped),
        bench_test(nothing_is_written_without_the_owner),
        bench_test(a_blank_chip_offloads_all_and_takes_no_update),
        bench_test(a_bad_image_is_rolled_back),
        bench_test(a_slot_that_decays_gives_way_to_the_other),
        bench_test(a_power_cut_at_any_step_leaves_a_working_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
