#include "proto/crc32.h"
#include "proto/link.h"
#include "tests/support/support.h"

#include <string.h>

enum { LONGEST = 3000 };

static int count_whole(qed_frame_reader *reader, const uint8_t *wire, size_t size, qed_frame *frame)
{
    int whole = 0;
    for (size_t i = 0; i < size; i++)
        whole += qed_frame_read(reader, wire[i], frame) == QED_FRAME_WHOLE;
    return whole;
}

static void checksum_is_the_usual_one(G_GNUC_UNUSED void **state)
{
    assert_int_equal(qed_crc32((const uint8_t *)"123456789", 9), 0xCBF43926);
}

static void frames_of_every_size_come_back(G_GNUC_UNUSED void **state)
{
    uint8_t payload[QED_FRAME_PAYLOAD], wire[QED_FRAME_BYTES];
    qed_frame_reader reader = {0};
    for (int filling = 0; filling < 2; filling++)
        for (size_t size = 0; size <= QED_FRAME_PAYLOAD; size++) {
            memset(payload, filling, sizeof payload);
            const qed_frame sent = {1, 2, 3, 4, 0x05060708, payload, size};
            const size_t length = qed_frame_write(&sent, wire);
            qed_frame got;
            assert_null(memchr(wire + 1, 0, length - 2));
            assert_int_equal(count_whole(&reader, wire, length, &got), 1);
            assert_memory_equal(&got, &sent, offsetof(qed_frame, payload));
            assert_int_equal(got.size, size);
            assert_memory_equal(got.payload, payload, size);
        }
}

static void a_damaged_frame_is_dropped_and_the_next_is_found(G_GNUC_UNUSED void **state)
{
    uint8_t wire[QED_FRAME_BYTES], bad[QED_FRAME_BYTES];
    const size_t size =
        qed_frame_write(&(qed_frame){.payload = (const uint8_t *)"a\0text", .size = 6}, wire);
    qed_frame_reader reader = {0};
    qed_frame frame;
    for (size_t at = 1; at + 1 < size; at++)
        for (int change = 1; change < 256; change++) {
            memcpy(bad, wire, size);
            bad[at] ^= change;
            assert_int_equal(count_whole(&reader, bad, size, &frame), 0);
            assert_int_equal(count_whole(&reader, wire, at, &frame), 0);
            assert_int_equal(count_whole(&reader, wire, size, &frame), 1);
        }
    for (int i = 0; i < 100000; i++)
        assert_int_equal(qed_frame_read(&reader, 'x', &frame), QED_FRAME_PENDING);
    assert_int_equal(qed_frame_read(&reader, 0, &frame), QED_FRAME_DAMAGED);
    assert_int_equal(count_whole(&reader, wire, size, &frame), 1);
}

typedef struct {
    qed_link_end link;
    uint8_t out[LONGEST], in[LONGEST];
    unsigned sent, received, sessions;
} party;

// Returns the size of message `number`, which may be 0 or a whole number of fragments.
static size_t compose(unsigned number, uint8_t *bytes)
{
    const size_t size = number % 3 ? number * 977 % LONGEST : number % 7 * QED_LINK_FRAGMENT;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number + i * i);
    return size;
}

static void take_message(party *to)
{
    uint8_t expected[LONGEST];
    assert_int_equal(to->link.in.size, compose(to->received++, expected));
    assert_memory_equal(to->in, expected, to->link.in.size);
}

static void speak(party *from, party *to, uint32_t now, double noise, GRand *dice)
{
    uint8_t wire[QED_FRAME_BYTES];
    for (size_t size; (size = qed_link_write(&from->link, now, wire)) > 0;)
        for (size_t i = 0; i < size; i++) {
            const uint8_t byte = g_rand_double(dice) < noise ? g_rand_int(dice) : wire[i];
            const qed_link_event event = qed_link_read(&to->link, byte, now);
            to->sessions += event == QED_LINK_OPENED;
            if (event == QED_LINK_MESSAGE)
                take_message(to);
        }
}

// Both ends send at once, and are slow to listen. The sequence numbers wrap many times.
static void messages_cross_a_noisy_line_once_and_in_order(G_GNUC_UNUSED void **state)
{
    enum { MESSAGES = 120 };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    party both[2] = {0};
    qed_link_call(&both[0].link, 7);
    for (uint32_t now = 0; both[0].received < MESSAGES || both[1].received < MESSAGES; now += 10) {
        assert_in_range(now, 0, 1000000);
        for (int i = 0; i < 2; i++) {
            party *self = &both[i];
            if (self->link.open && !self->link.in.listening && g_rand_int_range(dice, 0, 20) == 0)
                qed_link_listen(&self->link, self->in, sizeof self->in);
            if (self->link.open && !qed_link_is_sending(&self->link) && self->sent < MESSAGES)
                qed_link_send(&self->link, self->out, compose(self->sent++, self->out));
            speak(self, &both[1 - i], now, 0.003, dice);
        }
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(both[i].sessions, 1);
        assert_true(both[i].link.damaged > 100 && both[i].link.resent > 100);
    }
}

static void an_echo_is_no_answer(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    party caller = {0};
    qed_link_call(&caller.link, 7);
    speak(&caller, &caller, 0, 0, dice);
    assert_false(caller.link.open);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksum_is_the_usual_one),
        cmocka_unit_test(frames_of_every_size_come_back),
        cmocka_unit_test(a_damaged_frame_is_dropped_and_the_next_is_found),
        cmocka_unit_test(messages_cross_a_noisy_line_once_and_in_order),
        cmocka_unit_test(an_echo_is_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
