// POST /v1/score.
#include "host/client/score_request.h"
#include "host/formats/out/format.h"
#include "host/http/pages.h"

static bool read_segment(json_t *value, size_t number, qed_segment *segment, GError **error)
{
    const char *src = NULL, *mt = NULL;
    json_t *id = NULL;
    json_error_t cause;
    if (json_unpack_ex(value, &cause, 0, "{s:s, s:s, s?o}", "src", &src, "mt", &mt, "id", &id) != 0)
        return qed_refuse(error, QED__ERROR__CODE__INVALID,
                          "segment %zu is not like {\"src\": \"...\", \"mt\": \"...\"}: %s", number,
                          cause.text);
    if (id && !json_is_string(id) && !json_is_integer(id))
        return qed_refuse(error, QED__ERROR__CODE__INVALID,
                          "segment %zu: the id is neither a string nor a whole number", number);
    segment->id = json_is_string(id)
                      ? g_strdup(json_string_value(id))
                      : g_strdup_printf("%" JSON_INTEGER_FORMAT,
                                        id ? json_integer_value(id) : (json_int_t)number);
    segment->src = g_strdup(src);
    segment->mt = g_strdup(mt);
    return true;
}

static bool read_segments(const json_t *list, GArray *results, GError **error)
{
    if (!json_is_array(list))
        return qed_refuse(error, QED__ERROR__CODE__INVALID, "\"segments\" is not a list");
    if (json_array_size(list) > QED_MAX_REQUEST_SEGMENTS)
        return qed_refuse(error, QED__ERROR__CODE__TOO_LARGE, "a request may have %d segments",
                          QED_MAX_REQUEST_SEGMENTS);
    g_array_set_size(results, json_array_size(list));
    for (size_t i = 0; i < results->len; i++)
        if (!read_segment(json_array_get(list, i), i + 1,
                          &g_array_index(results, qed_result, i).segment, error))
            return false;
    return true;
}

// `settings->models` has room for QED_MAX_REQUEST_MODELS.
static bool read_models(const json_t *value, Qed__Score *settings, GError **error)
{
    const size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
    for (; settings->n_models < count; settings->n_models++) {
        const json_t *name =
            json_is_array(value) ? json_array_get(value, settings->n_models) : value;
        if (!json_is_string(name) || count > QED_MAX_REQUEST_MODELS)
            return qed_refuse(error, QED__ERROR__CODE__INVALID,
                              "\"model\" is neither a name nor a list of up to %d",
                              QED_MAX_REQUEST_MODELS);
        settings->models[settings->n_models] = (char *)json_string_value(name);
    }
    return true;
}

static bool read_request(json_t *request, Qed__Score *settings, GArray *results, GError **error)
{
    json_t *segments = NULL, *models = NULL;
    json_int_t deadline = 0;
    json_error_t cause;
    if (json_unpack_ex(request, &cause, JSON_STRICT, "{s:o, s?o, s?b, s?s, s?s, s?I}", "segments",
                       &segments, "model", &models, "pretokenized", &settings->pretokenized,
                       "langs", &settings->langs, "precision", &settings->precision, "deadline_ms",
                       &deadline) != 0)
        return qed_refuse(error, QED__ERROR__CODE__INVALID,
                          "the body is not like {\"segments\": [...]} in /openapi.json: %s",
                          cause.text);
    if (deadline < 0 || deadline > UINT32_MAX)
        return qed_refuse(error, QED__ERROR__CODE__INVALID, "\"deadline_ms\" is out of range");
    settings->deadline_ms = (uint32_t)deadline;
    return read_models(models, settings, error) && read_segments(segments, results, error);
}

static void put_rows(GString *out, const char *model, const GArray *results)
{
    g_string_append(out, "{\"results\": [\n");
    for (unsigned i = 0; i < results->len; i++) {
        qed_jsonl_output.put_row(&(qed_page){.files = {out}}, model,
                                 &g_array_index(results, qed_result, i));
        if (i + 1 < results->len)
            g_string_insert_c(out, (gssize)out->len - 1, ',');
    }
    g_string_append(out, "]}\n");
}

bool qed_page_score(qed_exchange *exchange, GError **error)
{
    json_error_t cause;
    g_autoptr(json_t) request =
        json_loadb(exchange->body->str, exchange->body->len, JSON_REJECT_DUPLICATES, &cause);
    if (!request)
        return qed_refuse(error, QED__ERROR__CODE__MALFORMED, "not JSON at line %d, column %d: %s",
                          cause.line, cause.column, cause.text);
    char *models[QED_MAX_REQUEST_MODELS];
    Qed__Score settings = QED__SCORE__INIT;
    settings.models = models;
    g_autoptr(GArray) results = qed_results_new();
    if (!read_request(request, &settings, results, error) || !qed_exchange_client(exchange, error))
        return false;
    qed_ask_scores(exchange->client, &settings, results);
    g_auto(qed_reply) reply = {0};
    if (!qed_exchange_await(exchange, &reply, error) ||
        !qed_take_scores(reply.message, results, error))
        return false;
    put_rows(exchange->response, reply.message->scores->model, results);
    return true;
}
