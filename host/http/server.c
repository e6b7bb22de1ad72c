#include "host/http/server.h"

#include "host/http/guard.h"
#include "host/http/pages.h"

#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#define JSON "application/json"

enum { MOST_CONNECTIONS = 256, IDLE_SECONDS = 60, LAST_ANSWERS_MS = 5000, POLL_MS = 10 };

typedef struct {
    const char *method, *path, *type;
    qed_http_page *make;
    bool is_public;
} page;

static const page pages[] = {
    {"POST", "/v1/score", JSON, qed_page_score, false},
    {"GET", "/health", JSON, qed_page_health, true},
    {"GET", "/info", JSON, qed_page_info, false},
    {"GET", "/metrics", "text/plain; version=0.0.4; charset=utf-8", qed_page_metrics, false},
    {"GET", "/openapi.json", JSON, qed_page_openapi, false},
};

struct qed_http {
    struct MHD_Daemon *server;
    qed_address address, daemon;
    char *url, *token_digest, *certificate, *key;
    atomic_bool stopping;
    atomic_int unfinished;
};

// A request that has been let in.
typedef struct {
    const page *page;
    GString *body;
    bool too_large;
} visit;

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               GString *body)
{
    const size_t size = body->len;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        size, g_string_free(body, false), g_free);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    const enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *code,
                              const char *message)
{
    g_autofree char *plain = qed_plain_text(message);
    g_autoptr(json_t) body = json_pack("{s:{s:s, s:s}}", "error", "code", code, "message", plain);
    qed_exchange exchange = {.response = g_string_new(NULL)};
    qed_exchange_put_json(&exchange, body);
    return respond(connection, status, JSON, exchange.response);
}

static enum MHD_Result refuse_as(struct MHD_Connection *connection, const GError *failure)
{
    static const unsigned statuses[] = {
        [QED__ERROR__CODE__UNSPECIFIED] = MHD_HTTP_INTERNAL_SERVER_ERROR,
        [QED__ERROR__CODE__MALFORMED] = MHD_HTTP_BAD_REQUEST,
        [QED__ERROR__CODE__WRONG_VERSION] = MHD_HTTP_INTERNAL_SERVER_ERROR,
        [QED__ERROR__CODE__TOO_LARGE] = MHD_HTTP_CONTENT_TOO_LARGE,
        [QED__ERROR__CODE__INVALID] = MHD_HTTP_UNPROCESSABLE_CONTENT,
        [QED__ERROR__CODE__UNKNOWN_MODEL] = MHD_HTTP_NOT_FOUND,
        [QED__ERROR__CODE__BUSY] = MHD_HTTP_TOO_MANY_REQUESTS,
        [QED__ERROR__CODE__STOPPING] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [QED__ERROR__CODE__UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [QED__ERROR__CODE__DEADLINE] = MHD_HTTP_GATEWAY_TIMEOUT,
        [QED__ERROR__CODE__CANCELLED] = MHD_HTTP_BAD_REQUEST,
    };
    const int code = failure->domain == QED_REFUSAL ? failure->code : QED__ERROR__CODE__UNSPECIFIED;
    g_autofree char *name = qed_refusal_name(code);
    return refuse(connection, statuses[code], name, failure->message);
}

static enum MHD_Result refuse_size(struct MHD_Connection *connection)
{
    g_autoptr(GError) failure = NULL;
    qed_refuse(&failure, QED__ERROR__CODE__TOO_LARGE, "a request may be %d MiB",
               QED_MAX_REQUEST_BYTES / QED_MIB);
    return refuse_as(connection, failure);
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const page *find_page(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        if (strcmp(path, pages[i].path) == 0)
            return &pages[i];
    return NULL;
}

// Judges a request by its headers, before any of its body is read.
static enum MHD_Result admit(qed_http *http, struct MHD_Connection *connection, const char *path,
                             const char *method, void **state)
{
    const char *host = header(connection, MHD_HTTP_HEADER_HOST);
    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    const page *wanted = find_page(path);
    if (qed_is_local_address(&http->address) && !qed_is_loopback_host(host))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "forbidden",
                      "the Host header must be localhost or a loopback address");
    if (!qed_is_own_origin(header(connection, "Origin"), host, http->key != NULL))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "forbidden",
                      "pages of other origins may not call this server");
    if (http->token_digest && !(wanted && wanted->is_public) &&
        !qed_bears_token(header(connection, MHD_HTTP_HEADER_AUTHORIZATION), http->token_digest))
        return refuse(connection, MHD_HTTP_UNAUTHORIZED, "unauthorized",
                      "send the server's token as 'Authorization: Bearer TOKEN'");
    if (!wanted)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "not_found", "/openapi.json lists the paths");
    if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, wanted->method) != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "wrong_method",
                      "/v1/score takes POST, and the other paths take GET");
    if (length && g_ascii_strtoull(length, NULL, 10) > QED_MAX_REQUEST_BYTES)
        return refuse_size(connection);
    *state = g_memdup2(&(visit){wanted, g_string_new(NULL), false}, sizeof(visit));
    http->unfinished++;
    return MHD_YES;
}

static enum MHD_Result serve(qed_http *http, struct MHD_Connection *connection, const visit *v)
{
    qed_exchange exchange = {
        .body = v->body,
        .response = g_string_new(NULL),
        .status = MHD_HTTP_OK,
        .daemon = &http->daemon,
        .descriptor =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .stopping = &http->stopping,
    };
    g_autoptr(GError) failure = NULL;
    const bool made = v->page->make(&exchange, &failure);
    qed_client_free(exchange.client);
    if (made)
        return respond(connection, exchange.status, v->page->type, exchange.response);
    g_string_free(exchange.response, true);
    return refuse_as(connection, failure);
}

// Is called for the headers, for each part of the body, and at its end.
static enum MHD_Result handle(void *http, struct MHD_Connection *connection, const char *path,
                              const char *method, G_GNUC_UNUSED const char *version,
                              const char *part, size_t *size, void **state)
{
    visit *v = *state;
    if (!v)
        return admit(http, connection, path, method, state);
    if (*size == 0)
        return v->too_large ? refuse_size(connection) : serve(http, connection, v);
    // No response can be sent in the middle of a body that came without its length.
    v->too_large = v->too_large || v->body->len + *size > QED_MAX_REQUEST_BYTES;
    if (!v->too_large)
        g_string_append_len(v->body, part, (gssize)*size);
    *size = 0;
    return MHD_YES;
}

static void end_visit(void *http, G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                      G_GNUC_UNUSED enum MHD_RequestTerminationCode why)
{
    visit *v = g_steal_pointer(state);
    if (!v)
        return;
    g_string_free(v->body, true);
    g_free(v);
    ((qed_http *)http)->unfinished--;
}

bool qed_check_http(const qed_http_options *options, GError **error)
{
    if (options->address.transport != QED_TCP)
        return qed_fail(error, QED_ERROR_USAGE, "--http takes HOST:PORT, such as 127.0.0.1:7780");
    if (!options->certificate_path != !options->key_path)
        return qed_fail(error, QED_ERROR_USAGE, "--tls-cert and --tls-key go together");
    return qed_is_local_address(&options->address) || (options->token_path && options->key_path) ||
           qed_fail(error, QED_ERROR_USAGE,
                    "other machines can reach HTTP on %s, so it needs a token (--http-token FILE) "
                    "and TLS (--tls-cert FILE --tls-key FILE); or use 127.0.0.1",
                    options->address.place);
}

static bool read_secrets(qed_http *http, const qed_http_options *options, GError **error)
{
    if (options->token_path && !(http->token_digest = qed_read_token(options->token_path, error)))
        return false;
    return !options->key_path ||
           (g_file_get_contents(options->certificate_path, &http->certificate, NULL, error) &&
            (http->key = qed_read_secret_file(options->key_path, error)));
}

// libmicrohttpd would do this itself, but would not say why it failed.
static int listen_on(const qed_address *address, GError **error)
{
    g_autofree char *port = g_strdup_printf("%u", address->port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int listener = -1;
    if (getaddrinfo(address->place, port, &hints, &found) != 0 ||
        (listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        qed_fail_errno(error, "serve HTTP on", qed_show_address(address).text);
        close(listener);
        listener = -1;
    }
    if (found)
        freeaddrinfo(found);
    return listener;
}

static struct MHD_Daemon *start_server(qed_http *http, int listener)
{
    const struct MHD_OptionItem tls[] = {
        {http->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, http->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, http->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                           MHD_USE_ITC | (http->key ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, handle, http, MHD_OPTION_LISTEN_SOCKET, listener,
                            MHD_OPTION_NOTIFY_COMPLETED, end_visit, http,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_ARRAY,
                            tls, MHD_OPTION_END);
}

qed_http *qed_http_start(const qed_http_options *options, const qed_address *daemon, GError **error)
{
    g_autoptr(qed_http) http = g_new0(qed_http, 1);
    http->address = options->address;
    http->daemon = *daemon;
    if (!qed_check_http(options, error) || !read_secrets(http, options, error))
        return NULL;
    const int listener = listen_on(&http->address, error);
    if (listener < 0)
        return NULL;
    if (!(http->server = start_server(http, listener))) {
        qed_fail(error, QED_ERROR_INPUT, "cannot start the HTTP server%s",
                 http->key ? "; --tls-cert and --tls-key must be PEM files that belong together"
                           : "");
        return NULL;
    }
    http->address.port = MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_BIND_PORT)->port;
    http->url = g_strconcat(http->key ? "https" : "http",
                            qed_show_address(&http->address).text + strlen("tcp"), NULL);
    return g_steal_pointer(&http);
}

void qed_http_free(qed_http *http)
{
    if (!http)
        return;
    http->stopping = true;
    for (int waited = 0; http->unfinished > 0 && waited < LAST_ANSWERS_MS; waited += POLL_MS)
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    if (http->server)
        MHD_stop_daemon(http->server);
    g_free(http->url);
    g_free(http->token_digest);
    g_free(http->certificate);
    g_free(http->key);
    g_free(http);
}

const char *qed_http_url(const qed_http *http)
{
    return http->url;
}
