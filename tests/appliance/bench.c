#include "tests/appliance/bench.h"

#include "firmware/core/appliance.h"
#include "host/net/results.h"

#include <string.h>

enum { BYTES_A_MS = 11, BUFFER = 2048, BEAT_MS = 500, PATIENCE_MS = 60000, QUIET_MS = 300 };

typedef struct {
    GString *to_chip, *at_chip, *from_chip;
    qed_link_end link;
    uint8_t inbox[64 * 1024];
    GBytes *message; // the last one sent
} line_end;

struct bench bench;
static line_end ends[QED_LINES];
static qed_appliance *appliance;
static qed_arena *arena;
static GRand *dice;
static GString *screen;
static const Qed__FromChip *reply;
static bool has_client, awaits_reply, has_power;
static jmp_buf power_cut;

uint32_t qed_board_milliseconds(void)
{
    return bench.now;
}

bool qed_board_read(qed_line line, uint8_t *byte)
{
    GString *arrived = ends[line].at_chip;
    *byte = arrived->str[0];
    return arrived->len > 0 && g_string_erase(arrived, 0, 1);
}

size_t qed_board_room(qed_line line)
{
    return BUFFER - ends[line].from_chip->len;
}

void qed_board_write(qed_line line, const void *bytes, size_t size)
{
    assert_in_range(size, 1, qed_board_room(line));
    g_string_append_len(ends[line].from_chip, bytes, (gssize)size);
}

void qed_board_signal(qed_board_signals signals)
{
    bench.signals = signals;
}

void qed_board_feed_watchdog(void)
{
}

const qed_chip_storage *qed_board_storage(void)
{
    return bench.storage;
}

qed_board_facts qed_board_describe(void)
{
    return (qed_board_facts){.name = "bench"};
}

uint32_t *steps_until_power_cut(void)
{
    return &bench.steps_until_power_cut;
}

void cut_power(void)
{
    has_power = false;
    longjmp(power_cut, 1); // NOLINT(cert-err52-cpp)
}

void bench_put(qed_line line, const void *bytes, size_t size)
{
    g_string_append_len(ends[line].to_chip, bytes, (gssize)size);
}

static void send_message(line_end *end, GBytes *message)
{
    g_bytes_unref(end->message);
    end->message = message;
    if (end->link.open)
        qed_link_send(&end->link, g_bytes_get_data(message, NULL), g_bytes_get_size(message));
}

static void answer_as_host(GBytes *bytes)
{
    const Qed__Request *request = qed_unpack(arena, &QED_REQUEST_TYPE, bytes, SIZE_MAX);
    assert_int_equal(request->score->n_segments, 1);
    bench.host_requests++;
    Qed__Result result = QED__RESULT__INIT;
    result.hter = HOST_HTER + (float)request->score->segments[0]->mt.len / 1000;
    Qed__Scores scores = QED__SCORES__INIT;
    scores.results = &(Qed__Result *){&result};
    scores.n_results = 1;
    scores.model = "large";
    Qed__Error error = QED__ERROR__INIT;
    error.code = bench.refusal;
    error.message = "the host says no";
    Qed__Reply answer = bench.host == HOST_REFUSES
                            ? (Qed__Reply)QED_ENVELOPE(REPLY, ERROR, error, &error)
                            : (Qed__Reply)QED_ENVELOPE(REPLY, SCORES, scores, &scores);
    answer.id = request->id;
    if (bench.host != HOST_MUTE)
        send_message(&ends[QED_HOST_LINE], qed_pack(&answer.base));
}

static void hear(qed_line line, uint8_t byte)
{
    line_end *end = &ends[line];
    const qed_link_event event = qed_link_read(&end->link, byte, bench.now);
    g_autoptr(GBytes) message =
        event == QED_LINK_MESSAGE ? g_bytes_new(end->inbox, end->link.in.size) : NULL;
    if (event == QED_LINK_OPENED || message)
        qed_link_listen(&end->link, end->inbox, sizeof end->inbox);
    bench.chip_beats += event == QED_LINK_BEAT;
    if (message && line == QED_HOST_LINE) {
        answer_as_host(message);
    } else if (message) {
        reply = qed_unpack(arena, &qed__from_chip__descriptor, message, SIZE_MAX);
        assert_non_null(reply);
        bench.client_replies++;
        awaits_reply = false;
    } else if (event == QED_LINK_OPENED && line == QED_CLIENT_LINE && awaits_reply) {
        send_message(end, g_bytes_ref(end->message));
    }
}

static void beat_as_host(void)
{
    Qed__HostStatus status = QED__HOST_STATUS__INIT;
    status.version = QED_PROTOCOL_VERSION;
    status.ready = bench.host != HOST_WAITING;
    status.reset_after_ms = bench.reset_after_ms;
    uint8_t payload[QED_FRAME_PAYLOAD], wire[QED_FRAME_BYTES];
    const size_t size = qed__host_status__pack(&status, payload);
    bench_put(QED_HOST_LINE, wire, qed_link_beat(&ends[QED_HOST_LINE].link, payload, size, wire));
}

// Returns a millisecond's bytes, as the noise leaves them.
static size_t carry(GString *line, uint8_t bytes[BYTES_A_MS])
{
    const size_t sent = MIN(line->len, BYTES_A_MS);
    size_t size = 0;
    for (size_t i = 0; i < sent; i++) {
        const bool hit = bench.noise > 0 && g_rand_double(dice) < bench.noise;
        bytes[size] = line->str[i] ^ (hit ? g_rand_int_range(dice, 1, 256) : 0);
        size += !hit || g_rand_int_range(dice, 0, 4) > 0;
    }
    g_string_erase(line, 0, (gssize)sent);
    return size;
}

static void tend_line(qed_line line, bool attached)
{
    line_end *end = &ends[line];
    uint8_t bytes[QED_FRAME_BYTES];
    size_t size = carry(end->from_chip, bytes);
    for (size_t i = 0; attached && i < size; i++)
        hear(line, bytes[i]);
    if (!attached && line == QED_CLIENT_LINE)
        g_string_append_len(screen, (char *)bytes, (gssize)size);
    while (attached && (size = qed_link_write(&end->link, bench.now, bytes)) > 0)
        bench_put(line, bytes, size);
    size = carry(end->to_chip, bytes);
    g_string_append_len(end->at_chip, (char *)bytes, (gssize)size);
}

static void tick(void)
{
    bench.now++;
    if (bench.host != HOST_DEAD && ends[QED_HOST_LINE].link.open && bench.now % BEAT_MS == 0)
        beat_as_host();
    tend_line(QED_CLIENT_LINE, has_client);
    tend_line(QED_HOST_LINE, bench.host != HOST_DEAD);
    if (setjmp(power_cut) == 0) // NOLINT(cert-err52-cpp)
        for (int steps = 0; has_power && qed_appliance_step(appliance); steps++)
            assert_in_range(steps, 0, 100);
}

void bench_run(uint32_t milliseconds)
{
    while (milliseconds-- > 0)
        tick();
}

void bench_boot(void)
{
    memset(appliance, 0, sizeof *appliance);
    has_power = true;
    qed_appliance_start(appliance);
}

void bench_restart_host(void)
{
    bench.host = HOST_SCORES;
    qed_link_call(&ends[QED_HOST_LINE].link, g_rand_int(dice));
}

void bench_restart_client(void)
{
    has_client = true;
    awaits_reply = false;
    qed_link_call(&ends[QED_CLIENT_LINE].link, g_rand_int(dice));
}

int enter_bench(void **state)
{
    const int failed = enter_scratch(state);
    g_autoptr(GBytes) image = make_fake_image("old", OLD_HTER, false);
    // The clock wraps in most tests.
    bench = (struct bench){.owner = make_owner("owner.key"), .now = UINT32_MAX - 2500};
    bench.storage = qed_owner_provision(bench.owner, image, NULL);
    for (line_end *end = ends; end < ends + QED_LINES; end++)
        *end = (line_end){g_string_new(""), g_string_new(""), .from_chip = g_string_new("")};
    appliance = g_new(qed_appliance, 1);
    arena = qed_arena_new();
    dice = g_rand_new_with_seed(1);
    screen = g_string_new("");
    has_client = false;
    bench_boot();
    bench_restart_host();
    bench_run(2 * BEAT_MS);
    return failed;
}

int leave_bench(void **state)
{
    for (line_end *end = ends; end < ends + QED_LINES; end++) {
        g_string_free(end->to_chip, true);
        g_string_free(end->at_chip, true);
        g_string_free(end->from_chip, true);
        g_bytes_unref(end->message);
    }
    qed_owner_free(bench.owner);
    g_free(bench.storage);
    g_free(appliance);
    qed_arena_unref(arena);
    g_rand_free(dice);
    g_string_free(screen, true);
    return leave_scratch(state);
}

void bench_send(GBytes *request)
{
    if (!has_client)
        bench_restart_client();
    awaits_reply = true;
    reply = NULL;
    send_message(&ends[QED_CLIENT_LINE], g_bytes_ref(request));
}

const Qed__FromChip *bench_await(void)
{
    for (uint32_t waited = 0; awaits_reply && has_power; waited++) {
        assert_in_range(waited, 0, PATIENCE_MS);
        tick();
    }
    return reply;
}

const Qed__FromChip *bench_ask(Qed__ToChip request)
{
    static uint32_t last_id;
    request.id = ++last_id;
    g_autoptr(GBytes) bytes = qed_pack(&request.base);
    bench_send(bytes);
    if (bench_await())
        assert_int_equal(reply->id, request.id);
    return reply;
}

Qed__ToChip score_request(const char *src, const char *mt)
{
    static Qed__Segment *segments[2];
    static Qed__Score score;
    qed__score__init(&score);
    segments[0] = segments[1] = qed_segment_message(arena, src, mt);
    score.segments = segments;
    score.n_segments = 1;
    return QED_TO_CHIP(SCORE, score, &score);
}

const Qed__ChipStatus *bench_status(void)
{
    bench_ask(QED_TO_CHIP(ASK_STATUS, ask_status, &(Qed__Ask)QED__ASK__INIT));
    const bool is_status = reply && reply->body_case == QED__FROM_CHIP__BODY_STATUS;
    assert_true(is_status);
    return is_status ? reply->status : NULL;
}

void assert_refused(const Qed__FromChip *answer, Qed__Error__Code code, const char *reason)
{
    assert_int_equal(answer->body_case, QED__FROM_CHIP__BODY_ERROR);
    assert_contains(answer->error->message, reason);
    assert_int_equal(answer->error->code, code);
}

void assert_scored(const Qed__FromChip *answer, Qed__Maker maker, float hter)
{
    assert_int_equal(answer->body_case, QED__FROM_CHIP__BODY_SCORES);
    assert_int_equal(answer->maker, maker);
    assert_int_equal(answer->scores->n_results, 1);
    assert_near(answer->scores->results[0]->hter, hter, 1e-6);
}

const char *bench_type(const char *text)
{
    has_client = false;
    g_string_truncate(screen, 0);
    bench_put(QED_CLIENT_LINE, text, strlen(text));
    size_t shown = 0;
    do {
        shown = screen->len;
        bench_run(QUIET_MS);
    } while (screen->len > shown || ends[QED_CLIENT_LINE].to_chip->len > 0);
    return screen->str;
}
