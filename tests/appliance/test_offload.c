#include "firmware/core/appliance.h"
#include "host/net/results.h"
#include "tests/appliance/bench.h"

#include <string.h>

#define BY_CHIP QED__MAKER__MAKER_CHIP
#define BY_HOST QED__MAKER__MAKER_HOST
#define HOST_AWAY QED__MAKER__MAKER_CHIP_HOST_AWAY
#define CODE(name) QED__ERROR__CODE__##name

static const Qed__FromChip *score(const char *src, const char *mt)
{
    return bench_ask(score_request(src, mt));
}

static const Qed__FromChip *score_by(Qed__Offload__TargetCase target, float value, const char *src)
{
    Qed__Offload rule = QED__OFFLOAD__INIT;
    rule.target_case = target;
    rule.share = value; // and so the accuracy
    Qed__ToChip request = score_request(src, "");
    request.offload = &rule;
    return bench_ask(request);
}

static void send_doubtful(const char *mt)
{
    const Qed__ToChip request = score_request("0", mt);
    g_autoptr(GBytes) bytes = qed_pack(&request.base);
    bench_send(bytes);
}

static void a_result_has_every_word_and_gap(G_GNUC_UNUSED void **state)
{
    g_autofree char *blanks = g_strnfill(200, ' ');
    g_autofree char *mt = g_strconcat("größer", blanks, "xy z", NULL);
    const Qed__FromChip *reply = score("one xtwo", mt);
    assert_scored(reply, BY_CHIP, OLD_HTER);
    assert_string_equal(reply->scores->model, "old");
    const Qed__Result *result = reply->scores->results[0];
    assert_true(qed_is_whole_result(result));
    assert_memory_equal(result->mt_words->spans, ((uint32_t[]){0, 6, 206, 208, 209, 210}), 24);
    assert_memory_equal(result->mt_words->p_bad, ((float[]){0.25F, 0.75F, 0.25F}), 12);
    assert_memory_equal(result->gaps->bad, ((protobuf_c_boolean[]){1, 0, 0, 0}), 16);
    assert_memory_equal(result->src_words->bad, ((protobuf_c_boolean[]){0, 1}), 8);
    assert_true(qed_is_whole_result(score("", "")->scores->results[0]));
    assert_int_equal(bench.host_requests, 0);
}

static void the_rule_picks_what_goes_to_the_host(G_GNUC_UNUSED void **state)
{
    assert_scored(score("5", ""), BY_CHIP, OLD_HTER);
    assert_scored(score("4", ""), BY_HOST, HOST_HTER);
    assert_scored(score_by(QED__OFFLOAD__TARGET_SHARE, 0, "0"), BY_CHIP, OLD_HTER);
    assert_scored(score_by(QED__OFFLOAD__TARGET_SHARE, 0.4F, "7"), BY_CHIP, OLD_HTER);
    assert_scored(score_by(QED__OFFLOAD__TARGET_ACCURACY, 0.4F, "7"), BY_HOST, HOST_HTER);
    assert_refused(score_by(QED__OFFLOAD__TARGET_SHARE, NAN, "7"), CODE(INVALID), "from 0 to 1");
    const Qed__ChipCounts *counts = bench_status()->counts;
    assert_int_equal(counts->by_chip, 3);
    assert_int_equal(counts->by_host, 2);
    assert_int_equal(counts->refused, 1);
}

static void other_languages_go_to_the_host(G_GNUC_UNUSED void **state)
{
    const Qed__ToChip request = score_request("sure", "");
    request.score->langs = "en-zh";
    assert_scored(bench_ask(request), BY_CHIP, OLD_HTER);
    request.score->langs = "ro-en";
    assert_scored(bench_ask(request), BY_HOST, HOST_HTER);
    bench.host = HOST_DEAD;
    assert_int_equal(bench_ask(request)->scores->results[0]->flags, QED_FLAG_UNTRAINED_PAIR);
}

static void long_segments_are_offloaded_or_refused(G_GNUC_UNUSED void **state)
{
    g_autofree char *long_text = g_strnfill(8000, 'a');
    assert_scored(score("sure", long_text), BY_HOST, HOST_HTER + 8);
    assert_refused(score(long_text, long_text), CODE(TOO_LARGE), "8 KiB");
    bench.host = HOST_DEAD;
    assert_refused(score("sure", long_text), CODE(UNAVAILABLE), "too long for the chip");
    assert_scored(score("sure", ""), BY_CHIP, OLD_HTER);
}

static void the_chip_stands_in_for_a_host_that_fails(G_GNUC_UNUSED void **state)
{
    bench.refusal = CODE(BUSY);
    for (host_mood mood = HOST_REFUSES; mood <= HOST_DEAD; mood++) {
        bench.host = mood;
        bench_run(1000);
        assert_scored(score("0", ""), HOST_AWAY, OLD_HTER);
        bench_restart_host();
        bench_run(1000);
        assert_scored(score("0", ""), BY_HOST, HOST_HTER);
    }
    bench.host = HOST_REFUSES;
    bench.refusal = CODE(UNKNOWN_MODEL);
    assert_refused(score("0", ""), CODE(UNKNOWN_MODEL), "the host says no");
}

// At each millisecond of a request, one of the three restarts.
static void no_restart_loses_or_mixes_up_an_answer(G_GNUC_UNUSED void **state)
{
    void (*const restarts[])(void) = {bench_restart_host, bench_boot, bench_restart_client};
    for (uint32_t i = 0; i < 3 * 20; i++) {
        bench_run(800);
        send_doubtful("first");
        bench_run(i / 3);
        restarts[i % 3]();
        if (restarts[i % 3] != bench_restart_client)
            assert_int_equal(bench_await()->body_case, QED__FROM_CHIP__BODY_SCORES);
        const Qed__FromChip *reply = score("0", "the second");
        assert_near(reply->scores->results[0]->hter,
                    reply->maker == BY_HOST ? HOST_HTER + 0.01 : OLD_HTER, 1e-6);
    }
}

static void under_noise_each_request_gets_one_right_answer(G_GNUC_UNUSED void **state)
{
    enum { REQUESTS = 300 };
    bench.noise = 0.001;
    unsigned makers[HOST_AWAY + 1] = {0};
    for (unsigned i = 0; i < REQUESTS; i++) {
        if (i == REQUESTS / 3)
            bench.host = HOST_DEAD;
        if (i == REQUESTS / 2)
            bench_restart_host();
        g_autofree char *mt = g_strnfill(i, 'a');
        const Qed__FromChip *reply = score(i % 2 ? "0" : "9", mt);
        assert_int_equal(reply->maker == BY_CHIP, i % 2 == 0);
        assert_scored(reply, reply->maker,
                      reply->maker == BY_HOST ? HOST_HTER + (float)i / 1000 : OLD_HTER);
        makers[reply->maker]++;
    }
    bench_run(5000);
    assert_int_equal(bench.client_replies, REQUESTS);
    assert_true(makers[BY_HOST] > REQUESTS / 4 && makers[HOST_AWAY] >= REQUESTS / 12);
    assert_true(bench_status()->counts->frames_damaged > 50);
}

static const Qed__FromChip *ask_bytes(const void *bytes, size_t size)
{
    g_autoptr(GBytes) request = g_bytes_new(bytes, size);
    bench_send(request);
    return bench_await();
}

static void bad_requests_are_refused_with_a_reason(G_GNUC_UNUSED void **state)
{
    assert_refused(score("a", "\xFF"), CODE(INVALID), "not UTF-8");
    Qed__ToChip request = score_request("a", "b");
    request.score->n_segments = 2;
    assert_refused(bench_ask(request), CODE(MALFORMED), "one segment");
    request.score->n_segments = 0;
    assert_refused(bench_ask(request), CODE(INVALID), "one segment");
    request.body_case = QED__TO_CHIP__BODY__NOT_SET;
    assert_refused(bench_ask(request), CODE(MALFORMED), "no kind");
    request.version++;
    assert_refused(bench_ask(request), CODE(WRONG_VERSION), "version 1");
    static const uint8_t source_as_number[] = {0x08, 1, 0x1A, 4, 0x0A, 2, 0x08, 7};
    assert_refused(ask_bytes(source_as_number, sizeof source_as_number), CODE(MALFORMED), "ToChip");
}

static void mangled_requests_each_get_an_answer(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    bench.host = HOST_WAITING;
    bench_run(1000);
    Qed__ToChip request = score_request("1 a xb", "c gd");
    request.score->langs = "en-de";
    uint8_t bytes[64];
    unsigned refused = 0;
    for (int i = 0; i < 1500; i++) {
        const gint32 size = (gint32)qed__to_chip__pack(&request, bytes);
        for (int changes = i % 3; changes >= 0; changes--)
            bytes[g_rand_int_range(dice, 0, size)] = g_rand_int(dice);
        refused += ask_bytes(bytes, i % 5 ? size : g_rand_int_range(dice, 0, size))->body_case ==
                   QED__FROM_CHIP__BODY_ERROR;
    }
    assert_in_range(refused, 500, 1499);
    assert_int_equal(bench_status()->counts->refused, refused);
}

static void the_chip_recovers_from_rubbish_on_both_lines(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    for (int i = 0; i < 2 * 60000; i++)
        bench_put(i % 2, &(uint8_t){g_rand_int(dice)}, 1);
    bench_run(8000);
    assert_scored(score("0", ""), BY_HOST, HOST_HTER);
}

static void a_person_can_type_a_pair(G_GNUC_UNUSED void **state)
{
    assert_string_equal(bench_type("a xb ||| xä gut\r\n"), "a xb ||| xä gut\r\n"
                                                           "HTER 0.250 from old on the chip\r\n"
                                                           "source  a [xb]\r\n"
                                                           "MT      [xä] ^ gut\r\n> ");
    assert_contains(bench_type("3\tabö\x7F\033[1;5Ac\n"), "HTER 0.503 from large on the host");
    assert_contains(bench_type("share 0.25\r3\tabc\r"), "ok\r\n> 3\tabc\r\nHTER 0.250");
    assert_contains(bench_type("accuracy .25\rwrong\x03"
                               "3\tabc\r"),
                    "HTER 0.503");
    assert_contains(bench_type("same\tsame\r"), "on the chip; the MT is a copy of the source");
    assert_contains(bench_type("share 2\r"), "Type a source");
    assert_contains(bench_type("a\t\xFF\r"), "refused: a text is not UTF-8");
    g_autofree char *endless = g_strnfill(5000, '\t');
    bench_type(endless);
    assert_contains(bench_type("\r"), "refused: a typed line may be 4 KiB");
    bench.host = HOST_DEAD;
    bench_run(QED_HOST_SILENCE_MS);
    assert_contains(bench_type("3\tabc\r"), "on the chip, since the host is away");
    assert_contains(bench_type("status\r"), "by_chip 3\r\nby_host 2\r\nby_chip_host_away 1\r\n");
}

static void a_person_and_a_program_take_turns(G_GNUC_UNUSED void **state)
{
    bench_type("half a li");
    assert_scored(score("sure", ""), BY_CHIP, OLD_HTER);
    send_doubtful("never collected");
    bench_type("");
    bench_run(QED_CLIENT_SILENCE_MS);
    assert_contains(bench_type("a\tb\r"), "source  a\r\n");
}

static void type_with_nul(const char *before, const char *after)
{
    bench_type(before);
    bench_put(QED_CLIENT_LINE, "", 1);
    bench_type(after);
}

static void a_line_that_a_nul_has_cut_is_refused(G_GNUC_UNUSED void **state)
{
    type_with_nul("Do not ", "");
    bench_run(QED_CLIENT_SILENCE_MS);
    assert_contains(bench_type("open it\tnicht\r"), "refused: after a NUL");
    type_with_nul("", "Do not ");
    bench_run(QED_CLIENT_SILENCE_MS);
    assert_contains(bench_type("open it\tnicht\r"), "refused: after a NUL");

    type_with_nul("a", "b\tc\r\n");
    g_autoptr(GString) screen = g_string_new(NULL);
    for (const uint32_t start = bench.now; bench.now - start < QED_CLIENT_SILENCE_MS;)
        g_string_append(screen, bench_type(""));
    assert_contains(screen->str, "refused: after a NUL");

    type_with_nul("", "");
    bench_run(QED_CLIENT_SILENCE_MS);
    assert_contains(bench_type("a\tb\r"), "source  a\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        bench_test(a_result_has_every_word_and_gap),
        bench_test(the_rule_picks_what_goes_to_the_host),
        bench_test(other_languages_go_to_the_host),
        bench_test(long_segments_are_offloaded_or_refused),
        bench_test(the_chip_stands_in_for_a_host_that_fails),
        bench_test(no_restart_loses_or_mixes_up_an_answer),
        bench_test(under_noise_each_request_gets_one_right_answer),
        bench_test(bad_requests_are_refused_with_a_reason),
        bench_test(mangled_requests_each_get_an_answer),
        bench_test(the_chip_recovers_from_rubbish_on_both_lines),
        bench_test(a_person_can_type_a_pair),
        bench_test(a_person_and_a_program_take_turns),
        bench_test(a_line_that_a_nul_has_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
