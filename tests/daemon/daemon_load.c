// The clients and mock workers of benchmark.sh. Each mode prints its figures on one line.
#include "host/client/score_request.h"
#include "host/formats/reader.h"
#include "host/net/results.h"
#include "host/scoring/scorer.h"
#include "tests/support/mock_worker.h"
#include "tests/support/tiny_model.h"

#include <stdio.h>
#include <stdlib.h>

#define USAGE                                                                                      \
    "daemon_load clients PAIRS ADDRESS SECONDS CLIENTS SEGMENTS_A_REQUEST REQUESTS_AT_ONCE\n"      \
    "    prints segments a second, then the median and 99th percentile of a request in ms\n"       \
    "daemon_load overhead PAIRS ADDRESS SECONDS MODEL\n"                                           \
    "    prints the median ms of one pair in this process, and the median that the daemon adds\n"  \
    "daemon_load mocks ADDRESS COUNT\n"                                                            \
    "daemon_load untrained ENCODER FOLDER\n"

static GError *failure;

static void check(bool done)
{
    if (done)
        return;
    (void)fprintf(stderr, "%s\n", failure ? failure->message : USAGE);
    exit(1);
}

static int number(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static double milliseconds(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(GArray *values, unsigned percent)
{
    g_array_sort(values, by_value);
    return g_array_index(values, double, (values->len - 1) * percent / 100);
}

static GArray *read_pairs(const char *path)
{
    g_autoptr(qed_reader) reader = qed_reader_open(&(qed_input){.path = path}, &failure);
    GArray *pairs = g_array_new(false, false, sizeof(qed_segment));
    for (qed_segment next; reader && qed_reader_next(reader, &next, &failure) == QED_READ_ROW;)
        g_array_append_val(pairs, next);
    check(!failure && pairs->len > 0);
    return pairs;
}

static qed_client *connect_to(qed_daemon_address daemon)
{
    qed_client *client = qed_client_new(&(qed_client_options){daemon, 60, 60, true}, &failure);
    check(client);
    return client;
}

// One context for all, as a program with many connections would have.
static qed_daemon_address find(const char *address)
{
    qed_daemon_address daemon;
    check(qed_find_daemon(address, NULL, NULL, &daemon, &failure));
    daemon.address.context = zmq_ctx_new();
    return daemon;
}

static uint32_t ask(qed_client *client, const GArray *pairs, unsigned first, int count)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Score score = QED__SCORE__INIT;
    score.segments = qed_arena_array(arena, Qed__Segment *, count);
    for (; score.n_segments < (size_t)count; score.n_segments++) {
        const qed_segment *pair =
            &g_array_index(pairs, qed_segment, (first + score.n_segments) % pairs->len);
        score.segments[score.n_segments] = qed_segment_message(arena, pair->src, pair->mt);
    }
    return qed_client_send(client, &(Qed__Request)QED_ENVELOPE(REQUEST, SCORE, score, &score));
}

static uint32_t await_reply(qed_client *client)
{
    g_auto(qed_reply) reply = {0};
    check(qed_client_receive(client, -1, &reply, &failure));
    return reply.message->id;
}

typedef struct {
    const GArray *pairs;
    qed_daemon_address daemon;
    int size, window;
    double end;
    unsigned next_pair;
    GMutex lock;
    GArray *latencies;
} crowd;

static void *be_client(void *data)
{
    crowd *c = data;
    g_autoptr(qed_client) client = connect_to(c->daemon);
    g_autoptr(GArray) sent_at = g_array_new(false, false, sizeof(double));
    for (int open = 0; open > 0 || milliseconds() < c->end; open--) {
        for (; open < c->window && (open == 0 || milliseconds() < c->end); open++) {
            g_array_append_vals(sent_at, &(double){milliseconds()}, 1);
            ask(client, c->pairs, g_atomic_int_add(&c->next_pair, c->size), c->size);
        }
        const uint32_t id = await_reply(client);
        const double latency = milliseconds() - g_array_index(sent_at, double, id - 1);
        g_autoptr(GMutexLocker) held = g_mutex_locker_new(&c->lock);
        g_array_append_val(c->latencies, latency);
    }
    return NULL;
}

static void run_clients(char **argv)
{
    crowd c = {read_pairs(argv[0]), find(argv[1]), number(argv[4]), number(argv[5]),
               .latencies = g_array_new(false, false, sizeof(double))};
    const double start = milliseconds();
    c.end = start + 1000 * g_ascii_strtod(argv[2], NULL);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len < (unsigned)number(argv[3]))
        g_ptr_array_add(threads, g_thread_new("client", be_client, &c));
    for (unsigned i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    printf("%.1f %.2f %.2f\n", 1e3 * c.latencies->len * c.size / (milliseconds() - start),
           percentile(c.latencies, 50), percentile(c.latencies, 99));
}

static bool discard(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const qed_result *result,
                    G_GNUC_UNUSED GError **error)
{
    return true;
}

static double time_here(qed_scorer *scorer, const qed_segment *pair)
{
    qed_segment copy = {.id = g_strdup(""), .src = g_strdup(pair->src), .mt = g_strdup(pair->mt)};
    const double start = milliseconds();
    check(qed_scorer_add(scorer, &copy, &failure) && qed_scorer_flush(scorer, &failure));
    return milliseconds() - start;
}

// The two take turns on the same pairs, so that noise hits both alike.
static void measure_overhead(char **argv)
{
    const GArray *pairs = read_pairs(argv[0]);
    g_autoptr(qed_client) client = connect_to(find(argv[1]));
    g_autoptr(qed_device) device = qed_open_device(NULL, NULL, &failure);
    g_autoptr(qed_model) model = device ? qed_model_open(argv[3], &failure) : NULL;
    const qed_scorer_options options = {.compute.device = device, .deliver = discard};
    g_autoptr(qed_scorer) scorer = model ? qed_scorer_new(&model, 1, &options, &failure) : NULL;
    check(scorer);
    g_autoptr(GArray) local = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(double));
    const double end = milliseconds() + 1000 * g_ascii_strtod(argv[2], NULL);
    for (unsigned i = 0; i == 0 || milliseconds() < end; i++) {
        const double here = time_here(scorer, &g_array_index(pairs, qed_segment, i % pairs->len));
        const double start = milliseconds();
        ask(client, pairs, i, 1);
        await_reply(client);
        g_array_append_vals(added, &(double){milliseconds() - start - here}, 1);
        g_array_append_val(local, here);
    }
    printf("%.2f %.2f\n", percentile(local, 50), percentile(added, 50));
}

static void run_mocks(char **argv)
{
    const qed_daemon_address daemon = find(argv[0]);
    for (int i = 0; i < number(argv[1]); i++)
        mock_worker_start(&daemon, "mock", MOCK_SOUND);
    g_usleep(G_TIME_SPAN_HOUR);
}

// Random heads on a real encoder: its scores mean nothing, but it costs what a trained one would.
static void write_untrained(char **argv)
{
    g_autoptr(qed_pretrained) encoder = qed_open_named_encoder(argv[0], &failure);
    check(encoder);
    g_autoptr(qed_model) model = qed_model_new("untrained");
    qed_member *member = qed_model_add_member(model);
    qed_encoder_pin_copy(&member->encoder, &encoder->pin);
    member->template = g_strdup(QED_DEFAULT_TEMPLATE);
    for (int output = 0; output < QED_OUTPUTS; output++)
        member->supplies[output] = true;
    g_array_append_vals(g_array_set_size(member->layer_mix, encoder->config.layers), &(float){1},
                        1);
    member->tensors = qed_tensors_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const size_t width = encoder->config.width, outputs[] = {QED_TAG_KINDS, width, 1};
    const char *const heads[] = {"tags", "hidden", "hter"};
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
        g_autofree char *weight = g_strdup_printf("head.%s.weight", heads[i]);
        g_autofree char *bias = g_strdup_printf("head.%s.bias", heads[i]);
        put_random(member->tensors, random, weight, (qed_shape){outputs[i], width}, 0, 0.01F);
        put_random(member->tensors, random, bias, (qed_shape){1, outputs[i]}, 0.5F, 0);
    }
    check(qed_model_save(model, argv[1], &failure));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int operands;
        void (*run)(char **argv);
    } modes[] = {{"clients", 6, run_clients},
                 {"overhead", 4, measure_overhead},
                 {"mocks", 2, run_mocks},
                 {"untrained", 2, write_untrained}};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (argc == modes[i].operands + 2 && g_str_equal(argv[1], modes[i].name)) {
            modes[i].run(argv + 2);
            return 0;
        }
    check(false);
}
