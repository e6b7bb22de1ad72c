// The messages of proto/ as bytes, and their limits.
#pragma once

#include "host/base/error.h"
#include "host/base/limits.h"
#include "host/net/arena.h"
#include "proto/workers.pb-c.h"

enum {
    QED_PROTOCOL_VERSION = QED__VERSION__VERSION_CURRENT,
    QED_MAX_REQUEST_BYTES = 4 * QED_MIB,
    QED_MAX_REQUEST_SEGMENTS = 4096,
    QED_MAX_REQUEST_MODELS = 16,
    QED_MAX_CLIENT_FRAME = 4 * QED_MAX_REQUEST_BYTES, // a larger one ends the connection
    QED_MAX_FRAME = 512 * QED_MIB,                    // from a daemon or a worker
    QED_CHUNK_BYTES = QED_MIB,
    QED_LEAST_BATCH_TOKENS = 512,
    QED_MOST_BATCH_TOKENS = 8192,
};

// A daemon's refusal. The codes are those of Qed__Error__Code.
#define QED_REFUSAL (qed_refusal_quark())
GQuark qed_refusal_quark(void);
bool qed_refuse(GError **error, Qed__Error__Code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
// Such as "busy". The caller frees it.
char *qed_refusal_name(int code);

GBytes *qed_pack(const ProtobufCMessage *message);
// NULL if the bytes are no such message, or if it would take more than `limit` bytes of memory.
void *qed_unpack(qed_arena *arena, const ProtobufCMessageDescriptor *type, GBytes *bytes,
                 size_t limit);

// A short copy of a peer's string that is fit for a log, a terminal or JSON.
char *qed_plain_text(const char *text);

// The initializer of an envelope with a body: QED_ENVELOPE(REPLY, PONG, pong, &pong).
#define QED_ENVELOPE(TYPE, CASE, field, value)                                                     \
    {                                                                                              \
        .base = PROTOBUF_C_MESSAGE_INIT(&QED_##TYPE##_TYPE), .version = QED_PROTOCOL_VERSION,      \
        .body_case = QED__##TYPE##__BODY_##CASE, .field = (value)                                  \
    }
#define QED_REQUEST_TYPE qed__request__descriptor
#define QED_REPLY_TYPE qed__reply__descriptor
#define QED_FROM_WORKER_TYPE qed__from_worker__descriptor
#define QED_TO_WORKER_TYPE qed__to_worker__descriptor
