#include "tests/support/mock_worker.h"

#include "host/net/results.h"

#include <math.h>

enum { BUSY_POLL_MS = 2, IDLE_POLL_MS = 20 };

typedef struct mock_thread {
    mock_worker *worker;
    char *host;
    qed_uplink link;
    qed_splitter *splitter;
    GQueue held; // of GBytes
    atomic_bool stopping;
    GThread *thread;
} mock;

float mock_hter(const char *src)
{
    return (float)(g_str_hash(src) % 4096) / 4096;
}

static void tell(mock *m, Qed__FromWorker message)
{
    qed_send_message(m->link.socket, NULL, &message.base);
}

static void knock(mock *m)
{
    Qed__Signal signal = QED__SIGNAL__INIT;
    tell(m, (Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, HEARTBEAT, heartbeat, &signal));
}

static void reconnect(mock *m)
{
    g_queue_clear_full(&m->held, (GDestroyNotify)g_bytes_unref);
    qed_uplink_renew(&m->link, NULL);
    knock(m);
}

static void say_hello(mock *m)
{
    Qed__Offer offer = QED__OFFER__INIT;
    offer.precision = "f32";
    offer.weight_bytes = sizeof(float);
    Qed__Hello hello = QED__HELLO__INIT;
    hello.host = m->host;
    hello.device = "mock";
    hello.memory = (uint64_t)1 << 40;
    hello.gflops = m->worker->temper == MOCK_SLOW ? 1e4 : 1e5;
    hello.batch_tokens = QED_MOST_BATCH_TOKENS;
    hello.n_offers = 1;
    hello.offers = (Qed__Offer *[]){&offer};
    tell(m, (Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, HELLO, hello, &hello));
}

static GArray *verdicts(unsigned count, float p_bad)
{
    GArray *all =
        g_array_set_size(g_array_sized_new(false, false, sizeof(qed_verdict), count), count);
    for (unsigned i = 0; i < count; i++)
        g_array_index(all, qed_verdict, i) = (qed_verdict){p_bad, p_bad > 0.5F};
    return all;
}

// NULL for poison.
static Qed__Result *score(mock *m, qed_arena *arena, const Qed__Segment *segment, uint32_t *tokens)
{
    g_auto(qed_result) result = {.segment = qed_segment_from_message(segment)};
    if (g_str_equal(result.segment.src, MOCK_POISON))
        return NULL;
    const mock_temper temper = m->worker->temper;
    result.hter = mock_hter(result.segment.src);
    if (temper == MOCK_WRONG)
        result.hter = fmodf(result.hter + 0.5F, 1);
    if (temper == MOCK_NOT_FINITE || g_str_equal(result.segment.src, MOCK_NAN))
        result.hter = NAN;
    result.src_words = qed_split_words(m->splitter, result.segment.src);
    result.mt_words = qed_split_words(m->splitter, result.segment.mt);
    result.verdicts[QED_MT_WORDS] = verdicts(result.mt_words->len, result.hter);
    result.verdicts[QED_GAPS] = verdicts(result.mt_words->len + 1, result.hter);
    result.verdicts[QED_SRC_WORDS] = verdicts(result.src_words->len, result.hter);
    *tokens += 4 + 3 * (result.src_words->len + result.mt_words->len) / 2;
    return qed_result_message(arena, &result);
}

static void run_batch(mock *m, qed_arena *arena, const Qed__Batch *batch)
{
    Qed__Answer answer = QED__ANSWER__INIT;
    answer.route = batch->route;
    answer.id = batch->id;
    answer.n_results = batch->n_segments - (m->worker->temper == MOCK_SHORT);
    answer.results = qed_arena_array(arena, Qed__Result *, batch->n_segments);
    for (size_t i = 0; i < batch->n_segments; i++)
        if (!(answer.results[i] = score(m, arena, batch->segments[i], &answer.tokens))) {
            reconnect(m);
            return;
        }
    m->worker->segments += batch->probe ? 0 : (int)batch->n_segments;
    tell(m, (Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, ANSWER, answer, &answer));
}

static void obey(mock *m, GBytes *bytes, bool may_answer)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    const Qed__ToWorker *order = qed_unpack(arena, &QED_TO_WORKER_TYPE, bytes, SIZE_MAX);
    if (order->body_case == QED__TO_WORKER__BODY_WELCOME) {
        say_hello(m);
    } else if (order->body_case == QED__TO_WORKER__BODY_HEARTBEAT) {
        knock(m);
    } else if (order->body_case == QED__TO_WORKER__BODY_DISMISS) {
        reconnect(m);
    } else if (order->body_case == QED__TO_WORKER__BODY_LOAD) {
        Qed__Loaded loaded = QED__LOADED__INIT;
        loaded.route = order->load->route;
        loaded.batch_tokens = QED_MOST_BATCH_TOKENS;
        tell(m, (Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, LOADED, loaded, &loaded));
    } else if (order->body_case == QED__TO_WORKER__BODY_BATCH) {
        if (order->batch->probe || may_answer) {
            m->worker->allowance -= !order->batch->probe;
            run_batch(m, arena, order->batch);
        } else {
            g_queue_push_tail(&m->held, g_bytes_ref(bytes));
        }
    }
}

static void *work(void *data)
{
    mock *m = data;
    knock(m);
    while (!m->stopping) {
        qed_wait_for(&m->link.socket, 1, -1, m->held.length ? BUSY_POLL_MS : IDLE_POLL_MS);
        g_auto(qed_packet) packet = {0};
        while (qed_receive(m->link.socket, &packet, NULL))
            obey(m, packet.frames[0], m->held.length == 0 && m->worker->allowance > 0);
        while (m->held.length > 0 && m->worker->allowance > 0) {
            g_autoptr(GBytes) batch = g_queue_pop_head(&m->held);
            obey(m, batch, true);
        }
        m->worker->held = (int)m->held.length;
    }
    return NULL;
}

mock_worker *mock_worker_start(const qed_daemon_address *daemon, const char *host,
                               mock_temper temper)
{
    mock_worker *worker = g_new(mock_worker, 1);
    mock *m = g_new(mock, 1);
    *worker = (mock_worker){.temper = temper, .allowance = G_MAXINT, .thread = m};
    *m = (mock){worker, g_strdup(host), .splitter = qed_splitter_new(true, NULL)};
    if (!qed_uplink_open(&m->link, daemon, NULL))
        g_error("the mock cannot connect");
    m->thread = g_thread_new("mock", work, m);
    return worker;
}

void mock_worker_free(mock_worker *worker)
{
    mock *m = worker->thread;
    m->stopping = true;
    g_thread_join(m->thread);
    g_queue_clear_full(&m->held, (GDestroyNotify)g_bytes_unref);
    qed_uplink_clear(&m->link);
    qed_splitter_free(m->splitter);
    g_free(m->host);
    g_free(m);
    g_free(worker);
}
