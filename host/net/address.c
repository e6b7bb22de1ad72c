#include "host/net/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static char *own_folder(void)
{
    return g_build_filename(g_get_user_runtime_dir(), "qed-daemon", NULL);
}

bool qed_make_own_folder(GError **error)
{
    g_autofree char *folder = own_folder();
    return (g_mkdir_with_parents(folder, 0700) == 0 && chmod(folder, 0700) == 0) ||
           qed_fail_errno(error, "make the folder", folder);
}

static bool parse_path(const char *path, qed_address *address, GError **error)
{
    // The longest suffixes that qed adds must fit too.
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - sizeof ".4294967295";
    *address = (qed_address){.transport = QED_UNIX_SOCKET};
    // To ZeroMQ these begin an abstract name, which any user can reach, and a random one.
    if (!*path || strchr("@*", *path))
        return qed_fail(error, QED_ERROR_USAGE, "'%s' is no path for a socket", path);
    return g_strlcpy(address->place, path, sizeof address->place) <= longest ||
           qed_fail(error, QED_ERROR_USAGE, "the socket's path %s is longer than %zu bytes", path,
                    longest);
}

static bool resolve(const char *host, qed_address *address, GError **error)
{
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status == 0) {
        const struct addrinfo *chosen = found;
        for (const struct addrinfo *each = found->ai_next; each; each = each->ai_next)
            if (each->ai_family == AF_INET && chosen->ai_family != AF_INET)
                chosen = each;
        status = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, address->place,
                             sizeof address->place, NULL, 0, NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    return status == 0 || qed_fail(error, QED_ERROR_NETWORK, "cannot find the host %s: %s", host,
                                   gai_strerror(status));
}

static bool parse_host(const char *text, qed_address *address, GError **error)
{
    const char *colon = strrchr(text, ':');
    guint64 port = 0;
    if (!colon || colon == text ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, NULL))
        return qed_fail(error, QED_ERROR_USAGE,
                        "'%s' is no address, such as tcp://127.0.0.1:7700 or ipc:///run/qed.sock",
                        text);
    *address = (qed_address){.transport = QED_TCP, .port = (unsigned)port};
    const size_t bracket = text[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + bracket, colon - text - 2 * bracket);
    return resolve(strcmp(host, "*") == 0 ? "0.0.0.0" : host, address, error);
}

bool qed_parse_address(const char *text, qed_address *address, GError **error)
{
    if (strcmp(text, QED_OWN_DAEMON) == 0) {
        g_autofree char *folder = own_folder();
        g_autofree char *path = g_build_filename(folder, "qed.sock", NULL);
        return parse_path(path, address, error);
    }
    if (g_str_has_prefix(text, "ipc://"))
        return parse_path(text + strlen("ipc://"), address, error);
    if (g_str_has_prefix(text, "tcp://"))
        return parse_host(text + strlen("tcp://"), address, error);
    if (strstr(text, "://"))
        return qed_fail(error, QED_ERROR_USAGE, "the address '%s' is neither tcp:// nor ipc://",
                        text);
    return (strchr(text, ':') && !strchr(text, '/') ? parse_host : parse_path)(text, address,
                                                                               error);
}

qed_address_text qed_show_address(const qed_address *address)
{
    qed_address_text shown;
    if (address->transport != QED_TCP)
        g_snprintf(shown.text, sizeof shown.text, "%s://%s",
                   address->transport == QED_UNIX_SOCKET ? "ipc" : "inproc", address->place);
    else
        g_snprintf(shown.text, sizeof shown.text,
                   strchr(address->place, ':') ? "tcp://[%s]:%u" : "tcp://%s:%u", address->place,
                   address->port);
    return shown;
}

bool qed_is_loopback(const char *numeric_host)
{
    enum { MAPPED_IPV4 = 12 };
    struct in6_addr six;
    uint8_t four[4];
    if (inet_pton(AF_INET6, numeric_host, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six) ||
               (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[MAPPED_IPV4] == IN_LOOPBACKNET);
    return inet_pton(AF_INET, numeric_host, four) == 1 && four[0] == IN_LOOPBACKNET;
}

bool qed_is_local_address(const qed_address *address)
{
    return address->transport != QED_TCP || qed_is_loopback(address->place);
}

const char *qed_why_keys_are_needed(const qed_address *address, qed_role role)
{
    if (!qed_is_local_address(address))
        return "which other machines can reach";
    return role == QED_WORKER && address->transport == QED_TCP
               ? "where any user of this machine could read the clients' text"
               : NULL;
}

qed_address qed_address_beside(const qed_address *address, const char *suffix)
{
    qed_address beside = *address;
    g_snprintf(beside.place, sizeof beside.place, "%s.%s", address->place, suffix);
    return beside;
}

qed_address qed_inlet_address(const qed_address *daemon, const char *host, uint32_t inlet)
{
    if (daemon->transport != QED_TCP) {
        g_autofree char *suffix = g_strdup_printf("%u", inlet);
        return qed_address_beside(daemon, suffix);
    }
    qed_address address = *daemon;
    if (*host)
        g_strlcpy(address.place, host, sizeof address.place);
    address.port = inlet;
    return address;
}

qed_address qed_address_from_here(const qed_address *listener)
{
    qed_address address = *listener;
    if (address.transport == QED_TCP && strcmp(address.place, "0.0.0.0") == 0)
        g_strlcpy(address.place, "127.0.0.1", sizeof address.place);
    if (address.transport == QED_TCP && strcmp(address.place, "::") == 0)
        g_strlcpy(address.place, "::1", sizeof address.place);
    return address;
}
