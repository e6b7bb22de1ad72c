#include "tests/support/mock_hub.h"

#include <string.h>

typedef struct {
    GOutputStream *out;
    GStrv words; // method, path, version
    char *authorization;
    size_t offset;
} request;

static bool is_large(const char *name)
{
    return g_str_has_suffix(name, ".safetensors");
}

void mock_hub_put(mock_hub *hub, const char *name, const char *content)
{
    g_hash_table_insert(hub->files, g_strdup(name), g_strdup(content));
}

char *mock_hub_hash(const mock_hub *hub, const char *name)
{
    const char *content = g_hash_table_lookup(hub->files, name);
    if (is_large(name))
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1);
    g_autoptr(GString) blob = g_string_new(NULL);
    g_string_printf(blob, "blob %zu", strlen(content));
    g_string_append(g_string_append_c(blob, '\0'), content);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, blob->str, (gssize)blob->len);
}

static void send_head(const request *call, int status, size_t length, const char *headers)
{
    g_output_stream_printf(call->out, NULL, NULL, NULL,
                           "HTTP/1.1 %d -\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n",
                           status, length, headers);
}

static void send_body(const request *call, const char *bytes, size_t length)
{
    if (strcmp(call->words[0], "HEAD") != 0)
        g_output_stream_write_all(call->out, bytes, length, NULL, NULL, NULL);
}

static void refuse(const request *call, int status, const char *code)
{
    g_autofree char *headers = code ? g_strdup_printf("X-Error-Code: %s\r\n", code) : g_strdup("");
    send_head(call, status, strlen("refused"), headers);
    send_body(call, "refused", strlen("refused"));
}

static void serve_store(mock_hub *hub, const request *call)
{
    if (strcmp(call->words[0], "GET") != 0) {
        refuse(call, 403, NULL);
        return;
    }
    g_usleep(hub->store_delay_ms * 1000UL);
    g_autofree char *content = g_strdup(g_hash_table_lookup(hub->files, call->words[1] + 1));
    const size_t size = strlen(content), start = hub->ignores_ranges ? 0 : call->offset;
    if (hub->corrupts)
        content[size / 2] ^= 1;
    size_t end = hub->most_bytes ? MIN(size, start + hub->most_bytes) : size;
    end = hub->wall ? CLAMP(hub->wall, start, end) : end;
    hub->store_bytes += end - start;

    g_autofree char *range =
        g_strdup_printf("Content-Range: bytes %zu-%zu/%zu\r\n", start, size - 1, size);
    send_head(call, start ? 206 : 200, size - start, start ? range : "");
    send_body(call, content + start, end - start);
}

static void serve_file(const mock_hub *hub, const request *call, const char *name)
{
    const char *content = g_hash_table_lookup(hub->files, name);
    g_autofree char *hash = hub->false_hash ? g_strdup(hub->false_hash) : mock_hub_hash(hub, name);
    g_autoptr(GString) headers = g_string_new(NULL);
    g_string_printf(headers, "X-Repo-Commit: %s\r\n", hub->commit);
    if (is_large(name)) {
        g_string_append_printf(headers,
                               "X-Linked-Etag: \"%s\"\r\nX-Linked-Size: %zu\r\n"
                               "Location: http://127.0.0.1:%u/%s\r\n",
                               hash, strlen(content), hub->store_port, name);
        send_head(call, 302, 0, headers->str);
        return;
    }
    g_string_append_printf(headers, "ETag: W/\"%s\"\r\n", hash);
    send_head(call, 200, strlen(content), headers->str);
    send_body(call, content, strlen(content));
}

static void serve_hub(mock_hub *hub, const request *call)
{
    static const char prefix[] = "/" MOCK_MODEL "/resolve/";
    if (hub->refusals > 0) {
        hub->refusals--;
        refuse(call, hub->refusal, hub->refusal_code);
        return;
    }
    if (!g_str_has_prefix(call->words[1], prefix)) {
        refuse(call, 404, "RepoNotFound");
        return;
    }
    g_auto(GStrv) parts = g_strsplit(call->words[1] + strlen(prefix), "/", 2);
    if (!g_strv_contains((const char *const[]){"main", "refs%2Fpr%2F1", hub->commit, NULL},
                         parts[0]))
        refuse(call, 404, "RevisionNotFound");
    else if (!g_hash_table_lookup(hub->files, parts[1]))
        refuse(call, 404, "EntryNotFound");
    else
        serve_file(hub, call, parts[1]);
}

static void read_request(request *call, GInputStream *stream)
{
    g_autoptr(GDataInputStream) lines = g_data_input_stream_new(stream);
    g_data_input_stream_set_newline_type(lines, G_DATA_STREAM_NEWLINE_TYPE_CR_LF);
    for (;;) {
        g_autofree char *line = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
        if (!line || !*line)
            return;
        if (!call->words)
            call->words = g_strsplit(line, " ", 3);
        else if (g_str_has_prefix(line, "Authorization: "))
            call->authorization = g_strdup(strchr(line, ' ') + 1);
        else if (g_str_has_prefix(line, "Range: bytes="))
            call->offset = g_ascii_strtoull(strchr(line, '=') + 1, NULL, 10);
    }
}

static void serve(mock_hub *hub, GSocketConnection *connection)
{
    request call = {.out = g_io_stream_get_output_stream(G_IO_STREAM(connection))};
    read_request(&call, g_io_stream_get_input_stream(G_IO_STREAM(connection)));
    g_autoptr(GSocketAddress) address = g_socket_connection_get_local_address(connection, NULL);
    const bool store =
        g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address)) == hub->store_port;
    char **seen = store ? &hub->store_authorization : &hub->hub_authorization;
    if (call.authorization) {
        g_free(*seen);
        *seen = call.authorization;
    }
    hub->requests++;
    if (call.words)
        (store ? serve_store : serve_hub)(hub, &call);
    g_strfreev(call.words);
}

static void *accept_until_stopped(void *context)
{
    mock_hub *hub = context;
    for (;;) {
        g_autoptr(GSocketConnection) connection =
            g_socket_listener_accept(hub->listener, NULL, hub->stop, NULL);
        if (!connection)
            return NULL;
        serve(hub, connection);
    }
}

static guint16 listen_on_loopback(GSocketListener *listener)
{
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = NULL;
    if (!g_socket_listener_add_address(listener, any_port, G_SOCKET_TYPE_STREAM,
                                       G_SOCKET_PROTOCOL_TCP, NULL, &bound, NULL))
        g_error("cannot listen on loopback");
    return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
}

mock_hub *mock_hub_start(void)
{
    mock_hub *hub = g_new0(mock_hub, 1);
    hub->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    hub->listener = g_socket_listener_new();
    hub->stop = g_cancellable_new();
    hub->endpoint = g_strdup_printf("http://127.0.0.1:%u", listen_on_loopback(hub->listener));
    hub->store_port = listen_on_loopback(hub->listener);
    hub->thread = g_thread_new("mock hub", accept_until_stopped, hub);
    return hub;
}

void mock_hub_stop(mock_hub *hub)
{
    g_cancellable_cancel(hub->stop);
    g_thread_join(hub->thread);
    g_object_unref(hub->listener);
    g_object_unref(hub->stop);
    g_hash_table_unref(hub->files);
    g_free(hub->endpoint);
    g_free(hub->hub_authorization);
    g_free(hub->store_authorization);
    g_free(hub);
}
