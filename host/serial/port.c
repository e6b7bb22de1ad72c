#include "host/serial/port.h"

#include "proto/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

G_STATIC_ASSERT(QED_LINK_BAUD == 115200);

struct qed_port {
    char *path;
    int descriptor;
    qed_link_end link;
    GQueue outbox;
    GBytes *sending;
    uint8_t inbox[64 * 1024]; // more than a chip can say
    uint8_t arrived[1024];
    size_t arrived_size, taken;
};

static uint32_t now_ms(void)
{
    return (uint32_t)(g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND);
}

static bool set_up(const qed_port *port, GError **error)
{
    struct termios mode;
    if (tcgetattr(port->descriptor, &mode) != 0)
        return qed_fail(error, QED_ERROR_INPUT, "%s is not a serial port", port->path);
    if (flock(port->descriptor, LOCK_EX | LOCK_NB) != 0)
        return qed_fail(error, QED_ERROR_SYSTEM, "%s is in use by another program", port->path);
    cfmakeraw(&mode);
    mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)(CSTOPB | CRTSCTS);
    mode.c_iflag &= ~(tcflag_t)IXOFF;
    return (cfsetspeed(&mode, B115200) == 0 && tcsetattr(port->descriptor, TCSANOW, &mode) == 0 &&
            tcflush(port->descriptor, TCIFLUSH) == 0) ||
           qed_fail_errno(error, "set up", port->path);
}

qed_port *qed_port_open(const char *path, GError **error)
{
    g_autoptr(qed_port) port = g_new0(qed_port, 1);
    port->path = g_strdup(path);
    qed_link_call(&port->link, g_random_int());
    port->descriptor = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    const bool opened = port->descriptor >= 0 || qed_fail_errno(error, "open", path);
    return opened && set_up(port, error) ? g_steal_pointer(&port) : NULL;
}

static void drop_unsent(qed_port *port)
{
    g_queue_clear_full(&port->outbox, (GDestroyNotify)g_bytes_unref);
}

void qed_port_free(qed_port *port)
{
    if (!port)
        return;
    if (port->descriptor >= 0)
        close(port->descriptor);
    drop_unsent(port);
    g_bytes_unref(port->sending);
    g_free(port->path);
    g_free(port);
}

void qed_port_event_clear(qed_port_event *event)
{
    g_bytes_unref(event->bytes);
    *event = (qed_port_event){0};
}

// What a full device does not take is lost as on the line, and the link sends it again.
static void put(const qed_port *port, const uint8_t *wire, size_t size)
{
    G_GNUC_UNUSED const ssize_t written = write(port->descriptor, wire, size);
}

static void transmit(qed_port *port)
{
    if (port->link.open && !qed_link_is_sending(&port->link) && port->outbox.length > 0) {
        g_bytes_unref(port->sending);
        port->sending = g_queue_pop_head(&port->outbox);
        qed_link_send(&port->link, g_bytes_get_data(port->sending, NULL),
                      g_bytes_get_size(port->sending));
    }
    uint8_t wire[QED_FRAME_BYTES];
    for (size_t size = 0; (size = qed_link_write(&port->link, now_ms(), wire)) > 0;)
        put(port, wire, size);
}

void qed_port_send(qed_port *port, GBytes *message)
{
    g_queue_push_tail(&port->outbox, g_bytes_ref(message));
    transmit(port);
}

void qed_port_beat(qed_port *port, GBytes *beat)
{
    uint8_t wire[QED_FRAME_BYTES];
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(beat, &size);
    if (port->link.open)
        put(port, wire, qed_link_beat(&port->link, bytes, size, wire));
}

static bool fill(qed_port *port, int milliseconds, GError **error)
{
    if (poll(&(struct pollfd){port->descriptor, POLLIN, 0}, 1, milliseconds) <= 0)
        return true;
    const ssize_t size = read(port->descriptor, port->arrived, sizeof port->arrived);
    port->taken = 0;
    port->arrived_size = MAX(size, 0);
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR)) ||
           qed_fail(error, QED_ERROR_NETWORK, "the serial port %s has gone", port->path);
}

static qed_port_event take(qed_port *port, uint8_t byte, uint32_t now)
{
    qed_link_end *link = &port->link;
    const qed_link_event happened = qed_link_read(link, byte, now);
    if (happened == QED_LINK_BEAT)
        return (qed_port_event){QED_PORT_BEAT, g_bytes_new(link->frame.payload, link->frame.size)};
    qed_port_event event = {0};
    if (happened == QED_LINK_MESSAGE) {
        event.kind = QED_PORT_MESSAGE;
        event.bytes = g_bytes_new(port->inbox, MIN(link->in.size, sizeof port->inbox));
    } else if (happened == QED_LINK_OPENED) {
        event.kind = QED_PORT_SESSION;
        drop_unsent(port);
    }
    if (event.kind != QED_PORT_QUIET)
        qed_link_listen(link, port->inbox, sizeof port->inbox);
    return event;
}

bool qed_port_wait(qed_port *port, int milliseconds, qed_port_event *event, GError **error)
{
    qed_port_event_clear(event);
    transmit(port);
    if (port->taken == port->arrived_size && !fill(port, milliseconds, error))
        return false;
    const uint32_t now = now_ms();
    while (event->kind == QED_PORT_QUIET && port->taken < port->arrived_size)
        *event = take(port, port->arrived[port->taken++], now);
    transmit(port);
    return true;
}
