#include "host/hub/remote.h"

#include "host/base/digest.h"
#include "host/hub/http.h"
#include "host/hub/settings.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RETRIES = 4, FIRST_PAUSE_MICROSECONDS = 200000 };

static char *file_url(const qed_hub_file *file)
{
    g_autofree char *endpoint = qed_hub_endpoint();
    g_autofree char *revision = g_uri_escape_string(file->revision, NULL, false);
    return g_strjoin("/", endpoint, file->repo->name, "resolve", revision, file->name, NULL);
}

static const char *header(const qed_http_reply *reply, const char *name, const char *otherwise)
{
    const char *value = g_hash_table_lookup(reply->headers, name);
    return value || !otherwise ? value : g_hash_table_lookup(reply->headers, otherwise);
}

static const char *meaning_of_refusal(const qed_http_reply *reply)
{
    const char *code = header(reply, "x-error-code", NULL);
    g_autofree char *token = qed_hub_token();
    if (g_strcmp0(code, "GatedRepo") == 0)
        return "the model is gated; accept its terms on the hub's site and set HF_TOKEN";
    if (reply->status == 401 && token)
        return "the token is not valid, or gives no access to such a model; check HF_TOKEN";
    if (reply->status == 401)
        return "the model is private or does not exist; check its name, or set HF_TOKEN";
    if (reply->status == 403)
        return "access is forbidden; check the rights of HF_TOKEN, and any proxy or mirror";
    if (g_strcmp0(code, "RepoNotFound") == 0)
        return "there is no such model; check its name";
    if (g_strcmp0(code, "RevisionNotFound") == 0)
        return "the model has no such revision";
    if (g_strcmp0(code, "EntryNotFound") == 0)
        return "the model has no such file, so it is not an encoder that qed can use";
    if (reply->status == 404)
        return "there is no such model, revision or file";
    if (reply->status == 429)
        return "too many requests; try again later, or set HF_TOKEN";
    return reply->transient ? "the server has a fault; try again later" : "check HF_ENDPOINT";
}

static bool check_reply(const qed_http_reply *reply, const char *url, GError **error)
{
    if (reply->failure)
        return qed_fail(error, QED_ERROR_NETWORK, "cannot reach %s: %s", url, reply->failure);
    return reply->status < 400 || qed_fail(error, QED_ERROR_NETWORK, "HTTP %ld from %s: %s",
                                           reply->status, url, meaning_of_refusal(reply));
}

// Waits, twice as long each time, if another try is worth it.
static bool pause_to_retry(const qed_http_reply *reply, int *retries)
{
    if (!reply->transient || *retries == MOST_RETRIES)
        return false;
    g_usleep((gulong)FIRST_PAUSE_MICROSECONDS << (*retries)++);
    return true;
}

static char *bare_etag(const char *etag)
{
    if (!etag)
        return NULL;
    return g_strstrip(
        g_strdelimit(g_strdup(etag + (g_str_has_prefix(etag, "W/") ? 2 : 0)), "\"", ' '));
}

static bool read_description(qed_hub_file *file, const qed_http_reply *reply, const char *url,
                             GError **error)
{
    file->commit = g_strdup(header(reply, "x-repo-commit", NULL));
    file->hash = bare_etag(header(reply, "x-linked-etag", "etag"));
    const char *size = header(reply, "x-linked-size", "content-length");
    if (!qed_is_digest(file->commit, QED_SHA1_DIGITS) || !qed_hub_is_hash(file->hash) || !size ||
        !g_ascii_string_to_signed(size, 10, 0, G_MAXINT64, &file->size, NULL))
        return qed_fail(error, QED_ERROR_NETWORK,
                        "%s comes with no valid commit, checksum and size; check HF_ENDPOINT, and "
                        "any proxy",
                        url);
    if (qed_is_digest(file->revision, QED_SHA1_DIGITS) && strcmp(file->revision, file->commit) != 0)
        return qed_fail(error, QED_ERROR_NETWORK, "%s is answered from another commit, %s", url,
                        file->commit);
    return true;
}

bool qed_hub_describe(qed_hub_file *file, GError **error)
{
    if (qed_hub_offline())
        return qed_fail(error, QED_ERROR_NETWORK,
                        "the cache lacks %s of %s, and HF_HUB_OFFLINE forbids downloading it",
                        file->name, file->repo->name);
    g_autofree char *url = file_url(file);
    for (int retries = 0;;) {
        // The hub describes a large file as it redirects to the store, which may answer only GET.
        g_auto(qed_http_reply) reply = qed_http_head(url, "x-linked-size");
        if (pause_to_retry(&reply, &retries))
            continue;
        file->absent = reply.status == 404;
        return check_reply(&reply, url, error) && read_description(file, &reply, url, error);
    }
}

typedef struct {
    const qed_hub_file *file;
    const char *path;
    FILE *stream;
    gint64 held;
    GError *write_error;
} download;

static bool append(void *context, const char *bytes, size_t length)
{
    download *self = context;
    if (fwrite(bytes, 1, length, self->stream) != length || fflush(self->stream) != 0)
        return qed_fail_errno(&self->write_error, "write", self->path);
    self->held += (gint64)length;
    qed_report_progress(self->file->observer, self->file->name,
                        (double)self->held / (double)self->file->size, (double)self->held / 1e6,
                        "MB");
    return self->held <= self->file->size;
}

static qed_http_reply request_rest(download *self, const char *url)
{
    qed_http_reply reply = qed_http_get(url, self->held, append, self);
    if (!reply.cannot_resume || ftruncate(fileno(self->stream), 0) != 0)
        return reply;
    qed_http_reply_clear(&reply);
    self->held = 0;
    return qed_http_get(url, 0, append, self);
}

static bool explain_stop(download *self, const qed_http_reply *reply, const char *url,
                         GError **error)
{
    if (self->write_error) {
        g_autofree char *size = g_format_size((guint64)self->file->size);
        qed_fail(error, QED_ERROR_SYSTEM, "%s; %s takes %s, and HF_HOME moves the cache",
                 self->write_error->message, self->file->name, size);
        g_clear_error(&self->write_error);
        return false;
    }
    if ((self->held == 0 || reply->status >= 400) && !check_reply(reply, url, error))
        return false;
    return qed_fail(
        error, QED_ERROR_NETWORK,
        "the download of %s stopped after %lld of %lld bytes (%s); pull again to resume", url,
        (long long)self->held, (long long)self->file->size,
        reply->failure ? reply->failure : "the server sent no more");
}

static bool download_rest(download *self, GError **error)
{
    g_autofree char *url = file_url(self->file);
    gint64 furthest = self->held;
    for (int retries = 0; self->held < self->file->size;) {
        g_auto(qed_http_reply) reply = request_rest(self, url);
        // A line that drops often but gets further each time is never given up.
        if (self->held > furthest) {
            furthest = self->held;
            retries = 0;
        }
        if (self->write_error ||
            (self->held < self->file->size && !pause_to_retry(&reply, &retries)))
            return explain_stop(self, &reply, url, error);
    }
    return fsync(fileno(self->stream)) == 0 || qed_fail_errno(error, "write", self->path);
}

bool qed_hub_download(const qed_hub_file *file, const char *path, GError **error)
{
    download self = {.file = file, .path = path, .stream = fopen(path, "abe")};
    if (!self.stream)
        return qed_fail_errno(error, "write", path);
    self.held = ftello(self.stream);
    g_autofree char *size = g_format_size((guint64)file->size);
    qed_report_notice(file->observer, "%s %s of %s (%s)", self.held ? "resuming" : "downloading",
                      file->name, file->repo->name, size);
    const bool done = download_rest(&self, error);
    (void)fclose(self.stream);
    return done;
}

void qed_hub_file_clear(qed_hub_file *file)
{
    g_free(file->commit);
    g_free(file->hash);
}
