#include "host/net/gate.h"

#include <string.h>

enum { VERSION, SEQUENCE, DOMAIN, ADDRESS, IDENTITY, MECHANISM, KEY, REQUEST_FRAMES };
enum { KEY_BYTES = 32 };

qed_socket *qed_gate_new(void *context, GError **error)
{
    g_autoptr(qed_socket) gate = qed_socket_new(context, ZMQ_REP, -1, error);
    qed_address address = {.transport = QED_IN_PROCESS, .place = "zeromq.zap.01"};
    return gate && qed_socket_bind(gate, &address, NULL, NULL, error) ? g_steal_pointer(&gate)
                                                                      : NULL;
}

static char *text_of(GBytes *frame)
{
    const size_t size = g_bytes_get_size(frame);
    return g_strndup(size ? g_bytes_get_data(frame, NULL) : "", size);
}

// Returns the key if it is admitted, and else an empty one.
static qed_key examine(const qed_packet *request, qed_admits *admits, void *context)
{
    qed_key key = {""};
    if (request->count != REQUEST_FRAMES || g_bytes_get_size(request->frames[KEY]) != KEY_BYTES)
        return key;
    g_autofree char *domain = text_of(request->frames[DOMAIN]);
    zmq_z85_encode(key.text, g_bytes_get_data(request->frames[KEY], NULL), KEY_BYTES);
    return admits(context, domain, key.text) ? key : (qed_key){""};
}

void qed_gate_serve(qed_socket *gate, qed_admits *admits, void *context)
{
    g_auto(qed_packet) request = {0};
    while (gate && qed_receive(gate, &request, NULL)) {
        const qed_key key = examine(&request, admits, context);
        g_autoptr(GBytes) status = g_bytes_new_static(*key.text ? "200" : "400", strlen("200"));
        g_autoptr(GBytes) user = g_bytes_new(key.text, strlen(key.text));
        g_autoptr(GBytes) none = g_bytes_new(NULL, 0);
        GBytes *reply[] = {
            request.frames[VERSION], request.frames[SEQUENCE], status, none, user, none};
        qed_send(gate, reply, G_N_ELEMENTS(reply));
    }
}
