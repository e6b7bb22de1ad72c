#include "tests/firmware/wire.h"

#include "tests/support/support.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { NONE = -1, TICK_MS = 10 };

struct wire {
    char *name;
    double noise;
    GRand *dice;
    GThread *thread;
    int listener, chip, master, slave;
    atomic_bool plugged, stopping;
    atomic_uint changed;
};

static void close_descriptor(int *descriptor)
{
    if (*descriptor != NONE)
        close(*descriptor);
    *descriptor = NONE;
}

// Holding the terminal open keeps it there between its users.
static void set_terminal(wire *cable, bool wanted)
{
    if (wanted && cable->master == NONE) {
        struct termios raw = {0};
        char path[64];
        cfmakeraw(&raw);
        if (openpty(&cable->master, &cable->slave, path, &raw, NULL) != 0 ||
            fcntl(cable->master, F_SETFL, O_NONBLOCK) != 0 || symlink(path, cable->name) != 0)
            g_error("cannot make the terminal %s", cable->name);
    } else if (!wanted && cable->master != NONE) {
        unlink(cable->name);
        close_descriptor(&cable->master);
        close_descriptor(&cable->slave);
    }
}

// What the other side has no room for is lost, as on a line. Returns whether `from` is still open.
static bool relay(wire *cable, int from, int to)
{
    uint8_t bytes[1024];
    const ssize_t size = read(from, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++)
        if (g_rand_double(cable->dice) < cable->noise) {
            bytes[i] ^= g_rand_int_range(cable->dice, 1, 256);
            cable->changed++;
        }
    if (size > 0 && to != NONE) {
        G_GNUC_UNUSED const ssize_t written =
            to == cable->chip ? send(to, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                              : write(to, bytes, size);
    }
    return size > 0;
}

static void *run(void *data)
{
    wire *cable = data;
    while (!cable->stopping) {
        set_terminal(cable, cable->plugged && cable->chip != NONE);
        struct pollfd ends[] = {{cable->chip != NONE ? cable->chip : cable->listener, POLLIN, 0},
                                {cable->master, POLLIN, 0}};
        poll(ends, G_N_ELEMENTS(ends), TICK_MS);
        if (ends[1].revents)
            relay(cable, cable->master, cable->chip);
        if (ends[0].revents && cable->chip == NONE)
            cable->chip = accept4(cable->listener, NULL, NULL, SOCK_CLOEXEC);
        else if (ends[0].revents && !relay(cable, cable->chip, cable->master))
            close_descriptor(&cable->chip);
    }
    set_terminal(cable, false);
    return NULL;
}

wire *wire_new(const char *name, double noise)
{
    wire *cable = g_new(wire, 1);
    *cable = (wire){.name = g_strdup(name),
                    .noise = noise,
                    .dice = g_rand_new_with_seed(g_str_hash(name)),
                    .listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0),
                    .chip = NONE,
                    .master = NONE,
                    .slave = NONE,
                    .plugged = true};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s.socket", name);
    unlink(address.sun_path);
    assert_int_equal(bind(cable->listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(cable->listener, 1), 0);
    cable->thread = g_thread_new(name, run, cable);
    return cable;
}

void wire_free(wire *cable)
{
    cable->stopping = true;
    g_thread_join(cable->thread);
    close_descriptor(&cable->chip);
    close_descriptor(&cable->listener);
    g_rand_free(cable->dice);
    g_free(cable->name);
    g_free(cable);
}

void wire_plug(wire *cable, bool plugged)
{
    cable->plugged = plugged;
}

unsigned wire_bytes_changed(const wire *cable)
{
    return cable->changed;
}
