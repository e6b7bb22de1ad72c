// How the daemon treats clients and faulty workers. Mocks stand in for the devices.
#include "host/client/score_request.h"
#include "host/net/results.h"
#include "tests/support/mock_worker.h"
#include "tests/support/services.h"

#include <signal.h>
#include <string.h>

#define DAEMON "-m m --workers 0 --worker-timeout 120 "
#define RENAME_MODEL "sed -i 's/\"tiny\"/\"newer\"/' m/manifest.json"

static qed_daemon_address address_of(const char *text)
{
    qed_daemon_address address;
    assert_true(qed_find_daemon(text, NULL, NULL, &address, NULL));
    return address;
}

static mock_worker *start_mock(const char *host, mock_temper temper)
{
    const qed_daemon_address address = address_of("d.workers");
    return mock_worker_start(&address, host, temper);
}

static mock_worker *add_sound_mock(const char *host)
{
    const int before = ready_routes();
    mock_worker *mock = start_mock(host, MOCK_SOUND);
    await(ready_routes() == before + 1);
    return mock;
}

// Each source is its number, with `padding` blanks after it.
static GArray *make_segments(int count, int padding)
{
    GArray *results = g_array_set_size(qed_results_new(), count);
    for (int i = 0; i < count; i++)
        g_array_index(results, qed_result, i).segment =
            (qed_segment){.src = g_strdup_printf("%d%*s", i, padding, ""), .mt = g_strdup("a b")};
    return results;
}

static uint32_t ask(qed_client *client, const GArray *results)
{
    return qed_ask_scores(client, &(Qed__Score)QED__SCORE__INIT, results);
}

static void assert_answered(qed_client *client, GArray *results)
{
    g_auto(qed_reply) reply = {0};
    g_autoptr(GError) error = NULL;
    if (qed_client_receive(client, -1, &reply, &error))
        qed_take_scores(reply.message, results, &error);
    assert_no_error(error);
    for (unsigned i = 0; i < results->len; i++) {
        const qed_result *result = &g_array_index(results, qed_result, i);
        assert_null(result->segment.problem);
        assert_near(result->hter, mock_hter(result->segment.src), 0);
        assert_int_equal(result->mt_words->len, 2);
    }
}

static void assert_scores(int count, int padding)
{
    g_autoptr(qed_client) client = connect_client();
    g_autoptr(GArray) results = make_segments(count, padding);
    ask(client, results);
    assert_answered(client, results);
}

static void assert_refused(qed_client *client, Qed__Error__Code code)
{
    g_auto(qed_reply) reply = {0};
    g_autoptr(GError) error = NULL;
    assert_false(qed_client_receive(client, -1, &reply, &error));
    assert_true(g_error_matches(error, QED_REFUSAL, code));
}

static void any_number_of_workers_keeps_the_order(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_autoptr(GPtrArray) mocks = g_ptr_array_new_with_free_func((GDestroyNotify)mock_worker_free);
    while (mocks->len < 4) {
        g_ptr_array_add(mocks, add_sound_mock("host"));
        assert_scores(23, 30000);
        assert_scores(1, 0);
    }
    int segments = 0;
    for (unsigned i = 0; i < mocks->len; i++) {
        assert_true(((mock_worker *)mocks->pdata[i])->segments > 0);
        segments += ((mock_worker *)mocks->pdata[i])->segments;
    }
    assert_int_equal(segments, 4 * 24);
}

static void speeds_shape_a_chain_unless_they_are_of_one_device(G_GNUC_UNUSED void **state)
{
#define STAGES "models/0/members/0/routes/0/stages"
    static const char *const hosts[] = {"other", "same"};
    for (int shared = false; shared <= true; shared++) {
        const GPid daemon = start_daemon(DAEMON "--partition layers");
        g_autoptr(mock_worker) slow = start_mock("same", MOCK_SLOW);
        await(ready_routes() == 1);
        g_autoptr(mock_worker) fast = start_mock(hosts[shared], MOCK_SOUND);
        await(status_number("models/0/members/0/routes") == 1 && status_number(STAGES) == 2);
        assert_near(status_number(STAGES "/1/first_layer"), shared ? 2 : 1, 0);
        stop_service(daemon, SIGTERM);
    }
}

static void single_pairs_of_many_clients_share_a_batch(G_GNUC_UNUSED void **state)
{
    enum { CLIENTS = 16 };
    start_daemon(DAEMON);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    mock->allowance = 0;
    qed_client *clients[CLIENTS];
    GArray *results[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        ask(clients[i] = connect_client(), results[i] = make_segments(1, i));
    await(status_number("queue/requests") == CLIENTS);
    mock->allowance = 2;
    for (int i = 0; i < CLIENTS; i++) {
        assert_answered(clients[i], results[i]);
        qed_client_free(clients[i]);
        g_array_unref(results[i]);
    }
}

static void a_single_request_passes_a_bulk_job(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    mock->allowance = 0;
    g_autoptr(qed_client) bulk = connect_client();
    g_autoptr(GArray) many = make_segments(4000, 200);
    ask(bulk, many);
    await(mock->held == 2);
    g_autoptr(qed_client) single = connect_client();
    g_autoptr(GArray) one = make_segments(1, 0);
    ask(single, one);
    await(mock->held == 3);
    mock->allowance = 3;
    assert_answered(single, one);
    assert_in_range(mock->segments, 3, 400);
    mock->allowance = G_MAXINT;
    assert_answered(bulk, many);
}

static void a_full_queue_answers_busy_but_has_room_for_one_pair(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON "--queue 80");
    g_autoptr(qed_client) first = connect_client();
    g_autoptr(qed_client) second = connect_client();
    g_autoptr(GArray) many = make_segments(70, 100);
    g_autoptr(GArray) one = make_segments(1, 0);
    ask(first, many);
    await(status_number("queue/segments") == 70);
    ask(second, many);
    assert_refused(second, QED__ERROR__CODE__BUSY);
    ask(second, one);

    write_varied_pairs("in", 200);
    const GPid patient = start_service("log", "qed score --server d in -o out.tsv");
    await(status_number("refusals/busy") > 1);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    assert_answered(first, many);
    assert_answered(second, one);
    assert_int_equal(await_exit(patient), 0);
    assert_prints("awk 'NR > 1 && $1 != NR - 1; END { print NR }' out.tsv", "201\n");
}

static void send_request(qed_uplink *link, uint32_t id, Qed__Request request)
{
    request.id = id;
    qed_send_message(link->socket, NULL, &request.base);
}

static const Qed__Reply *next_reply(qed_uplink *link, qed_arena *arena)
{
    for (;;) {
        g_auto(qed_packet) packet = {0};
        await(qed_receive(link->socket, &packet, NULL));
        const Qed__Reply *reply = qed_unpack(arena, &QED_REPLY_TYPE, packet.frames[0], SIZE_MAX);
        assert_non_null(reply);
        if (reply->id != 0 || reply->body_case != QED__REPLY__BODY_PONG)
            return reply;
    }
}

static void assert_error(qed_uplink *link, uint32_t id, Qed__Error__Code code, const char *text)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    const Qed__Reply *reply = next_reply(link, arena);
    assert_int_equal(reply->body_case, QED__REPLY__BODY_ERROR);
    assert_int_equal(reply->id, id);
    assert_int_equal(reply->error->code, code);
    assert_contains(reply->error->message, text);
}

static qed_uplink open_link(const char *text)
{
    const qed_daemon_address address = address_of(text);
    qed_uplink link;
    assert_true(qed_uplink_open(&link, &address, NULL));
    return link;
}

static Qed__Score score_of(qed_arena *arena, const char *src, size_t count)
{
    Qed__Score score = QED__SCORE__INIT;
    score.segments = qed_arena_array(arena, Qed__Segment *, count);
    for (; score.n_segments < count; score.n_segments++)
        score.segments[score.n_segments] = qed_segment_message(arena, src, "");
    return score;
}

#define SCORE(score) ((Qed__Request)QED_ENVELOPE(REQUEST, SCORE, score, &(score)))

static void late_cancelled_and_orphaned_requests_cost_no_work(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_auto(qed_uplink) link = open_link("d");
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Score score = score_of(arena, "text", 3);
    Qed__Cancel cancel = QED__CANCEL__INIT;
    send_request(&link, 1, SCORE(score));
    send_request(&link, 1, SCORE(score));
    score.deadline_ms = 20;
    send_request(&link, 2, SCORE(score));
    assert_error(&link, 2, QED__ERROR__CODE__DEADLINE, "deadline");
    assert_near(status_number("queue/segments"), 3, 0);
    send_request(&link, 1, (Qed__Request)QED_ENVELOPE(REQUEST, CANCEL, cancel, &cancel));
    assert_error(&link, 1, QED__ERROR__CODE__CANCELLED, "cancelled");

    const GPid doomed = start_service("log", "qed score --server d in.tsv");
    await(status_number("queue/segments") == 3);
    stop_service(doomed, SIGKILL);
    await(status_number("queue/segments") == 0);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    assert_scores(5, 0);
    assert_int_equal(mock->segments, 5);
}

static void sigterm_finishes_what_was_admitted(G_GNUC_UNUSED void **state)
{
    const GPid daemon = start_daemon(DAEMON);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    mock->allowance = 0;
    g_autoptr(qed_client) early = connect_client();
    g_autoptr(qed_client) late = connect_client();
    g_autoptr(GArray) results = make_segments(1000, 200);
    ask(early, results);
    await(mock->held > 0);
    kill(daemon, SIGTERM);
    await(status_is("state", "stopping"));
    ask(late, results);
    assert_refused(late, QED__ERROR__CODE__STOPPING);
    mock->allowance = G_MAXINT;
    assert_int_equal(await_exit(daemon), 0);
    assert_answered(early, results);
}

static void a_segment_that_crashes_workers_fails_alone(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_autoptr(mock_worker) one = add_sound_mock("one");
    g_autoptr(mock_worker) two = add_sound_mock("two");
    assert_prints("seq 100 | sed 's/$/\\tx/' >clean; sed '40s/40/" MOCK_POISON "/; 70s/70/" MOCK_NAN
                  "/' clean >dirty; qed score --server d clean | sed '40d; 70d' >expected",
                  "");
    assert_prints("qed score --server d dirty --on-error flag >out; sed '40d; 70d' out | cmp - "
                  "expected; grep -no 'brought down\\|not a number' out",
                  "40:brought down\n70:not a number\n");
    assert_near(status_number("counts/workers_lost"), 3, 0);
    assert_near(status_number("counts/segments_failed"), 2, 0);
    assert_exits("qed score --server d dirty -o x.tsv", 1, "row 40: this segment has brought down");
    assert_false(file_has("daemon.log", MOCK_POISON));
}

static void a_worker_with_bad_numbers_gets_no_work(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_autoptr(mock_worker) sound = add_sound_mock("sound");
    for (mock_temper temper = MOCK_WRONG; temper <= MOCK_SHORT; temper++) {
        const double before = status_number("counts/workers_taken_out");
        g_autoptr(mock_worker) bad = start_mock("bad", temper);
        await(status_number("counts/workers_taken_out") > before);
        assert_scores(23, 30000);
        assert_int_equal(bad->segments, 0);
        assert_prints("qed status --server d | grep -q 'taken out, since its'", "");
    }
}

static void a_worker_that_goes_bad_is_taken_out(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON "--probe-interval 0.1");
    g_autoptr(mock_worker) first = add_sound_mock("first");
    g_autoptr(mock_worker) second = add_sound_mock("second");
    g_autoptr(mock_worker) third = add_sound_mock("third");
    first->temper = MOCK_NOT_FINITE;
    assert_scores(23, 30000);
    second->temper = MOCK_WRONG;
    await(status_is("workers/0/state", "taken out") && status_is("workers/1/state", "taken out"));
    assert_scores(23, 30000);
}

static void a_wrong_first_worker_is_outvoted(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_autoptr(mock_worker) wrong = start_mock("wrong", MOCK_WRONG);
    await(ready_routes() == 1);
    g_autoptr(mock_worker) one = start_mock("one", MOCK_SOUND);
    await(status_is("workers/1/state", "taken out"));
    g_autoptr(mock_worker) two = start_mock("two", MOCK_SOUND);
    await(status_is("workers/0/state", "taken out") && ready_routes() == 2);
    assert_scores(23, 30000);
}

static void a_known_answer_needs_no_second_worker_and_is_not_outvoted(G_GNUC_UNUSED void **state)
{
    assert_prints("qed models --record-probe m", "");
    start_daemon(DAEMON "--precision f32");
    g_autoptr(mock_worker) one = start_mock("one", MOCK_SOUND);
    await(status_is("workers/0/state", "taken out"));
    g_autoptr(mock_worker) two = start_mock("two", MOCK_SOUND);
    await(status_is("workers/1/state", "taken out"));
    start_service("worker.log", "qed worker --connect d.workers");
    assert_prints("qed score -m m in.tsv --precision f32 >local;"
                  "qed score --server d in.tsv | cmp - local",
                  "");
    assert_true(file_has("daemon.log", "not the model's, in probe.json"));
}

static void
a_stale_known_answer_is_passed_over_and_a_damaged_one_refused(G_GNUC_UNUSED void **state)
{
    assert_exits("qed models --record-probe", 2, "needs a MODEL");
    assert_exits("qed models --record-probe m; sed -i 's/\\[\\[/[[null, /' m/probe.json;"
                 "qed serve --listen d " DAEMON,
                 1, "probe.json is damaged");
    assert_prints("qed models --record-probe m;" RENAME_MODEL, "");
    start_daemon(DAEMON);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    assert_scores(3, 0);
}

static void a_version_that_fails_its_probe_does_not_replace_the_old(G_GNUC_UNUSED void **state)
{
    const GPid daemon = start_daemon(DAEMON "--precision f32");
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    assert_prints(RENAME_MODEL "; qed models --record-probe m", "");
    kill(daemon, SIGHUP);
    await(file_has("daemon.log", "keeping the old version") || file_has("daemon.log", "reloaded"));
    g_autoptr(mock_worker) next = start_mock("next", MOCK_SOUND);
    assert_near(status_number("counts/reloads"), 0, 0);
    assert_scores(3, 0);
}

static void a_reload_without_workers_waits_for_one(G_GNUC_UNUSED void **state)
{
    const GPid daemon = start_daemon(DAEMON);
    assert_prints(RENAME_MODEL, "");
    kill(daemon, SIGHUP);
    await(status_is("models/1/name", "newer") || file_has("daemon.log", "reloaded"));
    assert_near(status_number("counts/reloads"), 0, 0);
    g_autoptr(mock_worker) mock = start_mock("host", MOCK_SOUND);
    await(status_is("models/0/name", "newer"));
    assert_scores(3, 0);
}

static void a_worker_that_never_answers_is_taken_out(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON "--batch-timeout 1");
    g_autoptr(mock_worker) mute = add_sound_mock("mute");
    g_autoptr(mock_worker) sound = add_sound_mock("sound");
    mute->allowance = 0;
    assert_scores(3, 0);
    assert_true(file_has("daemon.log", "worker 1 is taken out"));
}

static void send_bytes(qed_uplink *link, const void *data, size_t size, size_t frames)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    qed_send(link->socket, (GBytes *[]){bytes, bytes}, frames);
}

static void bad_requests_get_a_reason(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_auto(qed_uplink) link = open_link("d");
    g_autoptr(qed_arena) arena = qed_arena_new();
    g_autofree char *mib = g_strnfill(QED_MIB + 1, 'x');
    send_bytes(&link, "\xff\xff", 2, 1);
    assert_error(&link, 0, QED__ERROR__CODE__MALFORMED, "not a Request");
    send_bytes(&link, "", 0, 2);
    assert_error(&link, 0, QED__ERROR__CODE__MALFORMED, "one frame");
    send_bytes(&link, "\x08\x07\x10\x05", 4, 1);
    assert_error(&link, 5, QED__ERROR__CODE__WRONG_VERSION, "version 7");
    send_bytes(&link, "\x08\x01\x10\x05", 4, 1);
    assert_error(&link, 5, QED__ERROR__CODE__MALFORMED, "no kind");
    const struct {
        Qed__Score score;
        Qed__Error__Code code;
        const char *text;
    } cases[] = {
        {score_of(arena, "\xff", 1), QED__ERROR__CODE__INVALID, "segment 1: a text is not UTF-8"},
        {score_of(arena, mib, 1), QED__ERROR__CODE__INVALID, "longer than 1 MiB"},
        {score_of(arena, mib + 1, 5), QED__ERROR__CODE__TOO_LARGE, "4 MiB"},
        {score_of(arena, "", 4097), QED__ERROR__CODE__TOO_LARGE, "4096 segments"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Qed__Score score = cases[i].score;
        send_request(&link, 9, SCORE(score));
        assert_error(&link, 9, cases[i].code, cases[i].text);
    }
    assert_near(status_number("counts/bad_messages"), 6, 0);
    assert_exits("qed status --server d.workers", 1, "not a daemon's address for clients");
    assert_exits("qed worker --connect d", 1, "not a daemon's address for workers");
}

// Sound messages with a few bytes changed, or cut short.
static void send_mutations(qed_uplink *link, const ProtobufCMessage *message, GRand *random)
{
    g_autoptr(GBytes) sound = qed_pack(message);
    const int size = (int)g_bytes_get_size(sound);
    for (int i = 0; i < 400; i++) {
        g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(sound, NULL), size);
        for (int changes = g_rand_int_range(random, 1, 4); changes > 0; changes--)
            bytes[g_rand_int_range(random, 0, size)] = g_rand_int(random);
        send_bytes(link, bytes, i % 8 ? size : g_rand_int_range(random, 0, size), 1);
    }
}

static void damaged_messages_disturb_nobody(G_GNUC_UNUSED void **state)
{
    start_daemon(DAEMON);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    g_auto(qed_uplink) client = open_link("d");
    g_auto(qed_uplink) worker = open_link("d.workers");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Score score = score_of(arena, "some text", 2);
    score.langs = "en-de";
    Qed__Request request = SCORE(score);
    request.id = 1;
    Qed__Fetch fetch = QED__FETCH__INIT;
    fetch.sha256 = "abc";
    send_mutations(&client, &request.base, random);
    send_mutations(
        &worker, &((Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, FETCH, fetch, &fetch)).base, random);
    g_autofree char *huge = g_malloc0(QED_MAX_CLIENT_FRAME + 1);
    send_bytes(&client, huge, QED_MAX_CLIENT_FRAME + 1, 1);
    assert_scores(23, 0);
    await(status_number("counts/bad_messages") > 300);
    assert_scores(23, 0);
}

static void send_small_requests(int count)
{
    enum { AT_ONCE = 100 };
    g_autoptr(qed_client) client = connect_client();
    g_auto(qed_reply) reply = {0};
    for (int i = 0; i < count + AT_ONCE; i++) {
        g_autoptr(GArray) results = make_segments(1, i % 500);
        if (i < count)
            ask(client, results);
        if (i >= AT_ONCE)
            assert_true(qed_client_receive(client, -1, &reply, NULL));
    }
}

static void memory_and_files_stay_flat(G_GNUC_UNUSED void **state)
{
    const GPid daemon = start_daemon(DAEMON);
    g_autoptr(mock_worker) mock = add_sound_mock("host");
    send_small_requests(5000);
    const resources warm = resources_of(daemon);
    for (int client = 0; client < 100; client++)
        send_small_requests(1000);
    assert_int_equal(mock->segments, 105000);
    await(resources_of(daemon).open_files <= warm.open_files);
    assert_near(resources_of(daemon).resident_mib, warm.resident_mib, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        service_test(any_number_of_workers_keeps_the_order),
        service_test(speeds_shape_a_chain_unless_they_are_of_one_device),
        service_test(single_pairs_of_many_clients_share_a_batch),
        service_test(a_single_request_passes_a_bulk_job),
        service_test(a_full_queue_answers_busy_but_has_room_for_one_pair),
        service_test(late_cancelled_and_orphaned_requests_cost_no_work),
        service_test(sigterm_finishes_what_was_admitted),
        service_test(a_segment_that_crashes_workers_fails_alone),
        service_test(a_worker_with_bad_numbers_gets_no_work),
        service_test(a_worker_that_goes_bad_is_taken_out),
        service_test(a_wrong_first_worker_is_outvoted),
        service_test(a_known_answer_needs_no_second_worker_and_is_not_outvoted),
        service_test(a_stale_known_answer_is_passed_over_and_a_damaged_one_refused),
        service_test(a_version_that_fails_its_probe_does_not_replace_the_old),
        service_test(a_reload_without_workers_waits_for_one),
        service_test(a_worker_that_never_answers_is_taken_out),
        service_test(bad_requests_get_a_reason),
        service_test(damaged_messages_disturb_nobody),
        service_test(memory_and_files_stay_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
