#include "host/hub/http.h"

#include "host/hub/settings.h"

#include <curl/curl.h>

enum { MOST_REDIRECTS = 10, CONNECT_SECONDS = 20, BUFFER_BYTES = 1 << 18 };

typedef struct {
    CURL *curl;
    qed_http_reply reply;
    const char *enough;
    qed_http_sink *sink;
    void *context;
    bool stopped; // by us, which is no failure
} exchange;

static long current_status(const exchange *self)
{
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_header(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *context)
{
    exchange *self = context;
    g_autofree char *line = g_strndup(bytes, length);
    g_auto(GStrv) parts = g_strsplit(g_strstrip(line), ":", 2);
    if (g_strv_length(parts) == 2)
        g_hash_table_insert(self->reply.headers, g_ascii_strdown(parts[0], -1),
                            g_strdup(g_strstrip(parts[1])));
    const bool last = *line == '\0';
    self->stopped =
        last && self->enough && g_hash_table_contains(self->reply.headers, self->enough);
    return self->stopped ? 0 : length;
}

static size_t take_body(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *context)
{
    exchange *self = context;
    self->stopped = current_status(self) / 100 != 2 || !self->sink(self->context, bytes, length);
    return self->stopped ? 0 : length;
}

static void configure(CURL *curl, const char *url)
{
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "qed/" QED_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, qed_hub_patience());

    g_autofree char *certificates = qed_hub_certificates();
    if (certificates)
        curl_easy_setopt(curl, CURLOPT_CAINFO, certificates);
    // libcurl keeps credentials from any other host, port or scheme that a redirect leads to.
    g_autofree char *token = qed_hub_token();
    if (token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    }
}

// A host that cannot be found or reached at all is not tried again: being offline should be quick.
static bool is_transient(CURLcode code, long status, bool connected)
{
    switch (code) {
    case CURLE_OK:
        return status == 408 || status == 429 || status >= 500;
    case CURLE_OPERATION_TIMEDOUT:
        return connected;
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
        return true;
    default:
        return false;
    }
}

static void conclude(exchange *self, CURLcode code, const char *detail)
{
    long request_bytes = 0;
    curl_easy_getinfo(self->curl, CURLINFO_REQUEST_SIZE, &request_bytes);
    qed_http_reply *reply = &self->reply;
    reply->status = current_status(self);
    // libcurl also finds fault with an error page for not being the range that was asked for.
    if (self->stopped || reply->status >= 400)
        code = CURLE_OK;
    reply->cannot_resume = code == CURLE_RANGE_ERROR;
    reply->transient = is_transient(code, reply->status, request_bytes > 0);
    if (code != CURLE_OK)
        reply->failure = g_strdup(*detail ? detail : curl_easy_strerror(code));
}

static qed_http_reply perform(exchange self, const char *url, gint64 offset)
{
    char detail[CURL_ERROR_SIZE] = "";
    self.reply.headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self.curl = curl_easy_init();
    configure(self.curl, url);
    curl_easy_setopt(self.curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(self.curl, CURLOPT_NOBODY, self.sink ? 0L : 1L);
    curl_easy_setopt(self.curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)offset);
    curl_easy_setopt(self.curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(self.curl, CURLOPT_HEADERDATA, &self);
    curl_easy_setopt(self.curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(self.curl, CURLOPT_WRITEDATA, &self);
    conclude(&self, curl_easy_perform(self.curl), detail);
    curl_easy_cleanup(self.curl);
    return self.reply;
}

qed_http_reply qed_http_head(const char *url, const char *enough)
{
    return perform((exchange){.enough = enough}, url, 0);
}

qed_http_reply qed_http_get(const char *url, gint64 offset, qed_http_sink *sink, void *context)
{
    return perform((exchange){.sink = sink, .context = context}, url, offset);
}

void qed_http_reply_clear(qed_http_reply *reply)
{
    if (reply->headers)
        g_hash_table_unref(reply->headers);
    g_free(reply->failure);
    *reply = (qed_http_reply){0};
}
