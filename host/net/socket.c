#include "host/net/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_WAITED = 8, BACKLOG = 1024 };

struct qed_socket {
    void *context, *handle;
    qed_socket *watcher;
    GPtrArray *paths; // that it is bound to
};

qed_socket *qed_socket_new(void *context, int type, int64_t largest_frame, GError **error)
{
    void *handle = context ? zmq_socket(context, type) : NULL;
    if (!handle) {
        qed_fail_errno(error, "open", "a socket");
        return NULL;
    }
    qed_socket *socket = g_new(qed_socket, 1);
    *socket = (qed_socket){context, handle, NULL, g_ptr_array_new_with_free_func(g_free)};
    zmq_setsockopt(handle, ZMQ_MAXMSGSIZE, &largest_frame, sizeof largest_frame);
    qed_socket_set(socket, ZMQ_LINGER, 0);
    qed_socket_set(socket, ZMQ_BACKLOG, BACKLOG);
    qed_socket_set(socket, ZMQ_TCP_KEEPALIVE, 1);
    if (type == ZMQ_ROUTER)
        qed_socket_set(socket, ZMQ_ROUTER_MANDATORY, 1);
    return socket;
}

static void release(qed_socket *socket)
{
    zmq_close(socket->handle);
    for (unsigned i = 0; i < socket->paths->len; i++)
        unlink(socket->paths->pdata[i]);
    g_ptr_array_unref(socket->paths);
    g_free(socket);
}

void qed_socket_free(qed_socket *socket)
{
    if (!socket)
        return;
    // ZeroMQ's own thread would wait for ever to report to a watcher that is gone.
    if (socket->watcher) {
        zmq_socket_monitor(socket->handle, NULL, 0);
        release(socket->watcher);
    }
    release(socket);
}

void qed_socket_set(qed_socket *socket, int option, int value)
{
    zmq_setsockopt(socket->handle, option, &value, sizeof value);
}

void qed_context_free(void *context)
{
    while (context && zmq_ctx_term(context) != 0 && errno == EINTR)
        continue;
}

static bool set_text(qed_socket *socket, int option, const char *text, GError **error)
{
    return zmq_setsockopt(socket->handle, option, text, strlen(text)) == 0 ||
           qed_fail_errno(error, "encrypt", "a connection");
}

static bool is_listened_on(const char *path)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    g_strlcpy(name.sun_path, path, sizeof name.sun_path);
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool taken =
        connect(probe, (const struct sockaddr *)&name, sizeof name) == 0 || errno == EAGAIN;
    close(probe);
    return taken;
}

// ZeroMQ deletes whatever is at the path.
static bool check_path(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return qed_fail(error, QED_ERROR_SYSTEM, "cannot listen on %s: it is not a socket", path);
    return !is_listened_on(path) ||
           qed_fail(error, QED_ERROR_SYSTEM, "cannot listen on %s: another process does", path);
}

static unsigned last_port(const qed_socket *socket)
{
    qed_address_text bound = {""};
    zmq_getsockopt(socket->handle, ZMQ_LAST_ENDPOINT, bound.text, &(size_t){sizeof bound.text});
    const char *colon = strrchr(bound.text, ':');
    return colon ? (unsigned)g_ascii_strtoull(colon + 1, NULL, 10) : 0;
}

bool qed_socket_bind(qed_socket *socket, qed_address *address, const qed_keys *keys,
                     const char *domain, GError **error)
{
    if (address->transport == QED_UNIX_SOCKET && !check_path(address->place, error))
        return false;
    if (address->transport == QED_TCP && keys && *keys->secret.text) {
        qed_socket_set(socket, ZMQ_CURVE_SERVER, 1);
        if (!set_text(socket, ZMQ_CURVE_SECRETKEY, keys->secret.text, error) ||
            !set_text(socket, ZMQ_ZAP_DOMAIN, domain, error))
            return false;
    }
    qed_socket_set(socket, ZMQ_IPV6, strchr(address->place, ':') != NULL);
    const qed_address_text shown = qed_show_address(address);
    if (zmq_bind(socket->handle, shown.text) != 0)
        return qed_fail_errno(error, "listen on", shown.text);
    if (address->transport == QED_TCP)
        address->port = last_port(socket);
    if (address->transport != QED_UNIX_SOCKET)
        return true;
    g_ptr_array_add(socket->paths, g_strdup(address->place));
    return chmod(address->place, 0600) == 0 || qed_fail_errno(error, "protect", address->place);
}

bool qed_socket_connect(qed_socket *socket, const qed_address *address, const qed_keys *keys,
                        GError **error)
{
    if (address->transport == QED_TCP && keys && *keys->peer.text &&
        !(set_text(socket, ZMQ_CURVE_SERVERKEY, keys->peer.text, error) &&
          set_text(socket, ZMQ_CURVE_PUBLICKEY, keys->public.text, error) &&
          set_text(socket, ZMQ_CURVE_SECRETKEY, keys->secret.text, error)))
        return false;
    qed_socket_set(socket, ZMQ_IPV6, strchr(address->place, ':') != NULL);
    const qed_address_text shown = qed_show_address(address);
    return zmq_connect(socket->handle, shown.text) == 0 ||
           qed_fail_errno(error, "connect to", shown.text);
}

qed_socket *qed_socket_watch(qed_socket *socket, GError **error)
{
    static unsigned watchers;
    g_autofree char *name = g_strdup_printf("inproc://watcher.%u", g_atomic_int_add(&watchers, 1));
    const int events = ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                       ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    if (!(socket->watcher = qed_socket_new(socket->context, ZMQ_PAIR, -1, error)))
        return NULL;
    qed_socket_set(socket->watcher, ZMQ_RCVHWM, 0);
    if (zmq_socket_monitor(socket->handle, name, events) == 0 &&
        zmq_connect(socket->watcher->handle, name) == 0)
        return socket->watcher;
    qed_fail_errno(error, "watch", "a socket");
    return NULL;
}

int qed_next_failure(qed_socket *watcher)
{
    g_auto(qed_packet) report = {0};
    uint16_t event = 0;
    if (watcher && qed_receive(watcher, &report, NULL))
        memcpy(&event, g_bytes_get_data(report.frames[0], NULL), sizeof event);
    return event;
}

bool qed_wait_for(qed_socket *const *sockets, size_t count, int descriptor, int milliseconds)
{
    zmq_pollitem_t items[MAX_WAITED];
    int used = 0;
    g_assert(count < MAX_WAITED);
    for (size_t i = 0; i < count; i++)
        if (sockets[i])
            items[used++] = (zmq_pollitem_t){.socket = sockets[i]->handle, .events = ZMQ_POLLIN};
    if (descriptor >= 0)
        items[used++] = (zmq_pollitem_t){.fd = descriptor, .events = ZMQ_POLLIN};
    return zmq_poll(items, used, milliseconds) > 0 && descriptor >= 0 && items[used - 1].revents;
}

void qed_wait_for_room(qed_socket *socket, int milliseconds)
{
    zmq_poll(&(zmq_pollitem_t){.socket = socket->handle, .events = ZMQ_POLLOUT}, 1, milliseconds);
}

void qed_packet_clear(qed_packet *packet)
{
    for (size_t i = 0; i < MIN(packet->count, QED_PACKET_FRAMES); i++)
        g_bytes_unref(packet->frames[i]);
    *packet = (qed_packet){0};
}

static void close_frame(void *frame)
{
    zmq_msg_close(frame);
    g_free(frame);
}

static zmq_msg_t *receive_frame(qed_socket *socket)
{
    zmq_msg_t *frame = g_new(zmq_msg_t, 1);
    zmq_msg_init(frame);
    while (zmq_msg_recv(frame, socket->handle, ZMQ_DONTWAIT) < 0) {
        if (errno != EINTR) {
            close_frame(frame);
            return NULL;
        }
    }
    return frame;
}

static void note_origin(const zmq_msg_t *frame, qed_origin *origin)
{
    const char *host = zmq_msg_gets(frame, "Peer-Address"), *key = zmq_msg_gets(frame, "User-Id");
    *origin = (qed_origin){0};
    g_strlcpy(origin->host, host ? host : "", sizeof origin->host);
    g_strlcpy(origin->key.text, key ? key : "", sizeof origin->key.text);
}

bool qed_receive(qed_socket *socket, qed_packet *packet, qed_origin *origin)
{
    qed_packet_clear(packet);
    zmq_msg_t *frame = NULL;
    for (bool more = true; more && (frame = receive_frame(socket)); packet->count++) {
        more = zmq_msg_more(frame);
        if (origin && !more)
            note_origin(frame, origin);
        if (packet->count < QED_PACKET_FRAMES)
            packet->frames[packet->count] = g_bytes_new_with_free_func(
                zmq_msg_data(frame), zmq_msg_size(frame), close_frame, frame);
        else
            close_frame(frame);
    }
    return packet->count > 0;
}

static void release_bytes(G_GNUC_UNUSED void *data, void *bytes)
{
    g_bytes_unref(bytes);
}

static qed_sending send_frame(qed_socket *socket, GBytes *bytes, int flags)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    zmq_msg_t frame;
    zmq_msg_init_data(&frame, size ? (void *)data : "", size, release_bytes, g_bytes_ref(bytes));
    while (zmq_msg_send(&frame, socket->handle, flags | ZMQ_DONTWAIT) < 0) {
        if (errno != EINTR) {
            const qed_sending failure = errno == EAGAIN ? QED_PEER_FULL : QED_PEER_GONE;
            zmq_msg_close(&frame);
            return failure;
        }
    }
    return QED_SENT;
}

qed_sending qed_send(qed_socket *socket, GBytes *const *frames, size_t count)
{
    while (count > 0 && !frames[count - 1])
        count--;
    qed_sending outcome = QED_SENT;
    for (size_t i = 0; i < count && outcome == QED_SENT; i++)
        if (frames[i])
            outcome = send_frame(socket, frames[i], i + 1 < count ? ZMQ_SNDMORE : 0);
    return outcome;
}

qed_sending qed_send_message(qed_socket *socket, GBytes *peer, const ProtobufCMessage *message)
{
    g_autoptr(GBytes) body = qed_pack(message);
    return qed_send(socket, (GBytes *[]){peer, body}, 2);
}
