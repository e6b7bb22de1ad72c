#include "host/client/remote_scorer.h"

#include "host/client/score_request.h"

#include <string.h>

// Enough is under way to fill the batches of a dozen GPUs.
enum {
    CHUNK_SEGMENTS = 64,
    CHUNK_BYTES = 256 * 1024,
    WINDOW_CHUNKS = 64,
    WINDOW_BYTES = 8 * QED_MIB,
};

// The first is long enough for a daemon that has just been started, and short for a wrong address.
enum { FIRST_PATIENCE_SECONDS = 10, PATIENCE_SECONDS = 60 };

typedef struct {
    uint32_t id;
    GArray *results;
    size_t bytes;
    qed_reply reply;
} chunk;

struct qed_remote_scorer {
    qed_remote_options options;
    qed_client *client;
    chunk *filling;
    GQueue sent;
    size_t sent_bytes;
    char *name, *precision, *fingerprint; // of the last chunk that was delivered
};

static chunk *chunk_new(void)
{
    chunk *fresh = g_new0(chunk, 1);
    fresh->results = qed_results_new();
    return fresh;
}

static void chunk_free(chunk *old)
{
    g_array_unref(old->results);
    qed_reply_clear(&old->reply);
    g_free(old);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chunk, chunk_free)

static void send_filling(qed_remote_scorer *scorer)
{
    const qed_remote_options *options = &scorer->options;
    Qed__Score settings = QED__SCORE__INIT;
    settings.models = options->models;
    settings.n_models = options->models ? g_strv_length(options->models) : 0;
    settings.pretokenized = options->pretokenized;
    settings.langs = (char *)options->pair;
    // Once known, it holds the job to one precision across reloads and restarts.
    settings.precision = scorer->precision;
    scorer->filling->id = qed_ask_scores(scorer->client, &settings, scorer->filling->results);
    scorer->sent_bytes += scorer->filling->bytes;
    g_queue_push_tail(&scorer->sent, scorer->filling);
    scorer->filling = chunk_new();
}

static void replace(char **text, const char *fresh)
{
    g_free(*text);
    *text = qed_plain_text(fresh);
}

static bool note_model(qed_remote_scorer *scorer, const chunk *next, GError **error)
{
    const Qed__Scores *scores = next->reply.message->scores;
    if (*scores->precision)
        replace(&scorer->precision, scores->precision);
    if (g_strcmp0(scorer->fingerprint, scores->fingerprint) == 0)
        return true;
    if (scorer->fingerprint && scorer->options.one_version)
        return qed_fail(error, QED_ERROR_MODEL,
                        "the daemon has changed to another version of %s during the job",
                        scorer->name);
    if (scorer->fingerprint && next->results->len > 0)
        qed_report_notice(scorer->options.observer,
                          "from row %s on, the daemon scores with another version of the model",
                          g_array_index(next->results, qed_result, 0).segment.id);
    replace(&scorer->fingerprint, scores->fingerprint);
    replace(&scorer->name, scores->model);
    return true;
}

static bool deliver(qed_remote_scorer *scorer, chunk *answered, GError **error)
{
    bool was_sound[CHUNK_SEGMENTS] = {0};
    for (unsigned i = 0; i < answered->results->len; i++)
        was_sound[i] = !g_array_index(answered->results, qed_result, i).segment.problem;
    const bool is_greeting = !scorer->fingerprint;
    if (!qed_take_scores(answered->reply.message, answered->results, error) ||
        !note_model(scorer, answered, error))
        return false;
    for (unsigned i = 0; !is_greeting && i < answered->results->len; i++) {
        const qed_result *result = &g_array_index(answered->results, qed_result, i);
        if (was_sound[i] && result->segment.problem && !scorer->options.flag_failures)
            return qed_fail(error, QED_ERROR_MODEL, "row %s: %s; --on-error flag goes on past it",
                            result->segment.id, result->segment.problem);
        if (!scorer->options.deliver(scorer->options.context, result, error))
            return false;
    }
    return true;
}

static bool deliver_ready(qed_remote_scorer *scorer, GError **error)
{
    while (scorer->sent.head && ((chunk *)scorer->sent.head->data)->reply.message) {
        g_autoptr(chunk) first = g_queue_pop_head(&scorer->sent);
        scorer->sent_bytes -= first->bytes;
        if (!deliver(scorer, first, error))
            return false;
    }
    return true;
}

// Takes in what has come, and waits while more than `allowed` chunks are under way.
static bool collect(qed_remote_scorer *scorer, unsigned allowed, GError **error)
{
    while (scorer->sent.length > 0) {
        const bool must_wait = scorer->sent.length > allowed || scorer->sent_bytes > WINDOW_BYTES;
        qed_reply reply = {0};
        if (!qed_client_receive(scorer->client, must_wait ? -1 : 0, &reply, error))
            return false;
        if (!reply.message)
            break;
        GList *link = scorer->sent.head;
        while (((chunk *)link->data)->id != reply.message->id)
            link = link->next;
        ((chunk *)link->data)->reply = reply;
        if (!deliver_ready(scorer, error))
            return false;
    }
    return true;
}

qed_remote_scorer *qed_remote_scorer_new(const qed_remote_options *options, GError **error)
{
    g_autoptr(qed_remote_scorer) scorer = g_new0(qed_remote_scorer, 1);
    scorer->options = *options;
    scorer->precision = g_strdup(options->precision);
    scorer->filling = chunk_new();
    const double given = options->patience;
    const qed_client_options link = {options->daemon, given > 0 ? given : PATIENCE_SECONDS,
                                     given > 0 ? given : FIRST_PATIENCE_SECONDS, true};
    scorer->client = qed_client_new(&link, error);
    if (!scorer->client)
        return NULL;
    // A daemon settles a model's precision only once it has a worker for it.
    if (options->one_version)
        g_array_append_vals(
            scorer->filling->results,
            &(qed_result){.segment = {.src = g_strdup("Hello"), .mt = g_strdup("Hallo")}}, 1);
    send_filling(scorer);
    return collect(scorer, 0, error) ? g_steal_pointer(&scorer) : NULL;
}

void qed_remote_scorer_free(qed_remote_scorer *scorer)
{
    if (!scorer)
        return;
    qed_client_free(scorer->client);
    chunk_free(scorer->filling);
    g_queue_clear_full(&scorer->sent, (GDestroyNotify)chunk_free);
    g_free(scorer->name);
    g_free(scorer->precision);
    g_free(scorer->fingerprint);
    g_free(scorer);
}

const char *qed_remote_scorer_name(const qed_remote_scorer *scorer)
{
    return scorer->name;
}

const char *qed_remote_scorer_fingerprint(const qed_remote_scorer *scorer)
{
    return scorer->fingerprint;
}

const char *qed_remote_scorer_precision(const qed_remote_scorer *scorer)
{
    return scorer->precision;
}

bool qed_remote_scorer_add(qed_remote_scorer *scorer, qed_segment *segment, GError **error)
{
    chunk *to = scorer->filling;
    to->bytes += strlen(segment->id) + strlen(segment->src) + strlen(segment->mt);
    g_array_append_vals(to->results, &(qed_result){.segment = *segment}, 1);
    *segment = (qed_segment){0};
    if (to->results->len < CHUNK_SEGMENTS && to->bytes < CHUNK_BYTES)
        return true;
    send_filling(scorer);
    return collect(scorer, WINDOW_CHUNKS - 1, error);
}

bool qed_remote_scorer_flush(qed_remote_scorer *scorer, GError **error)
{
    if (scorer->filling->results->len > 0)
        send_filling(scorer);
    return collect(scorer, 0, error);
}
