#include "firmware/core/messages.h"

#include <pb_decode.h>
#include <pb_encode.h>
#include <string.h>

static bool read_message(pb_istream_t *stream, pb_byte_t *to, size_t count)
{
    memcpy(to, stream->state, count);
    stream->state = (pb_byte_t *)stream->state + count;
    return true;
}

// nanopb hands a field of the wrong wire type over in a passing stream of its own.
static bool borrow(pb_istream_t *stream, qed_slice *slice)
{
    *slice = (qed_slice){stream->state, stream->bytes_left};
    if (stream->callback == read_message)
        return pb_read(stream, NULL, stream->bytes_left);
    *slice = (qed_slice){0};
    return false;
}

// messages.options names this for every field of variable size.
bool qed_code_slice(pb_istream_t *istream, pb_ostream_t *ostream, const pb_field_t *field)
{
    qed_slice *slice = field->pData;
    if (istream)
        return borrow(istream, slice);
    return slice->size == 0 || (pb_encode_tag(ostream, PB_WT_STRING, field->tag) &&
                                pb_encode_string(ostream, slice->bytes, slice->size));
}

bool qed_decode(const pb_msgdesc_t *type, void *message, qed_slice bytes)
{
    pb_istream_t stream = {
        .callback = read_message, .state = (void *)bytes.bytes, .bytes_left = bytes.size};
    return pb_decode(&stream, type, message);
}

size_t qed_encode(const pb_msgdesc_t *type, const void *message, uint8_t *bytes, size_t capacity)
{
    pb_ostream_t stream = pb_ostream_from_buffer(bytes, capacity);
    return pb_encode(&stream, type, message) ? stream.bytes_written : 0;
}

qed_slice qed_slice_of(const char *text)
{
    return (qed_slice){(const uint8_t *)text, strlen(text)};
}
