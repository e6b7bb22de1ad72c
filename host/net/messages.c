#include "host/net/messages.h"

#include "host/formats/out/format.h"

#include <string.h>

GQuark qed_refusal_quark(void)
{
    return g_quark_from_static_string("qed-refusal");
}

bool qed_refuse(GError **error, Qed__Error__Code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(QED_REFUSAL, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

char *qed_refusal_name(int code)
{
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(&qed__error__code__descriptor, code);
    return g_ascii_strdown(value ? value->name : "unspecified", -1);
}

GBytes *qed_pack(const ProtobufCMessage *message)
{
    const size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *bytes = g_malloc(size + 1);
    protobuf_c_message_pack(message, bytes);
    return g_bytes_new_take(bytes, size);
}

typedef struct {
    qed_arena *arena;
    size_t limit;
} allowance;

static void *take(void *data, size_t size)
{
    const allowance *from = data;
    return size <= from->limit - MIN(from->limit, qed_arena_used(from->arena))
               ? qed_arena_alloc(from->arena, size)
               : NULL;
}

static void leave(G_GNUC_UNUSED void *data, G_GNUC_UNUSED void *memory)
{
}

void *qed_unpack(qed_arena *arena, const ProtobufCMessageDescriptor *type, GBytes *bytes,
                 size_t limit)
{
    allowance allowed = {arena, limit};
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){take, leave, &allowed}, size,
                                     data);
}

char *qed_plain_text(const char *text)
{
    enum { LONGEST = 500 };
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST));
    GString *plain = g_string_new(NULL);
    qed_put_printable(plain, valid, strlen(valid));
    return g_string_free(plain, false);
}
