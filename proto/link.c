// Go-back-N. Every frame bears the sequence number that its sender expects next.
#include "proto/link.h"

#include <string.h>

enum { CALL = 1, REFUSAL, STATE, FRAGMENT, BEAT };
enum {
    FROM_CALLER = 1 << 0, // so that an echo is not taken for an answer
    LISTENING = 1 << 1,
    COMPLAINT = 1 << 2, // something was lost: go back at once
    LAST = 1 << 3,      // of its message
};
enum { TIMEOUT_MS = 150, MOST_DOUBLINGS = 3, CALL_INTERVAL_MS = 250 };

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

void qed_link_call(qed_link_end *link, uint32_t session)
{
    *link = (qed_link_end){.calls = true, .session = session};
    qed_link_close(link);
}

void qed_link_close(qed_link_end *link)
{
    link->open = false;
    link->session++;
    link->out = (qed_link_sender){0};
    link->in = (qed_link_receiver){.answer_due = link->calls};
}

void qed_link_listen(qed_link_end *link, uint8_t *buffer, size_t capacity)
{
    qed_link_receiver *in = &link->in;
    in->bytes = buffer;
    in->capacity = capacity;
    in->size = 0;
    in->listening = in->answer_due = true;
}

void qed_link_send(qed_link_end *link, const uint8_t *bytes, size_t size)
{
    link->out.bytes = bytes;
    link->out.size = size;
    link->out.count = size == 0 ? 1 : (size + QED_LINK_FRAGMENT - 1) / QED_LINK_FRAGMENT;
}

// Fails if the other end has had what was never sent.
static bool take_acknowledgement(qed_link_sender *out, const qed_frame *frame, uint32_t now)
{
    const size_t fresh = (uint8_t)(frame->expected - out->first - out->acknowledged);
    if (fresh > out->sent - out->acknowledged)
        return false;
    out->acknowledged += fresh;
    out->held = !(frame->flags & LISTENING);
    if (fresh > 0) {
        out->waiting_since = now;
        out->timeouts = 0;
    }
    if (out->held || frame->flags & COMPLAINT || out->next < out->acknowledged)
        out->next = out->acknowledged;
    if (out->count > 0 && out->acknowledged == out->count)
        *out = (qed_link_sender){.first = frame->expected, .held = out->held, .waiting_since = now};
    return true;
}

// Returns whether a message is complete.
static bool take_fragment(qed_link_receiver *in, const qed_frame *frame)
{
    const uint8_t ahead = frame->sequence - in->expected;
    in->answer_due = true;
    if (!in->listening || ahead >= QED_LINK_WINDOW)
        return false;
    if (ahead > 0) {
        in->complaint_due |= !in->complained;
        return false;
    }
    if (in->size < in->capacity)
        memcpy(in->bytes + in->size, frame->payload, least(frame->size, in->capacity - in->size));
    in->size = least(in->size + frame->size, in->capacity + 1);
    in->expected++;
    in->complained = false;
    in->listening = !(frame->flags & LAST);
    return !in->listening;
}

static qed_link_event take_in_session(qed_link_end *link, const qed_frame *frame, uint32_t now)
{
    if (frame->kind == REFUSAL || !take_acknowledgement(&link->out, frame, now)) {
        qed_link_close(link);
        return QED_LINK_ALIVE;
    }
    if (!link->open) {
        link->open = true;
        return QED_LINK_OPENED;
    }
    // What a complaint missed may have been an acknowledgement.
    link->in.answer_due |= frame->kind == CALL || frame->flags & COMPLAINT;
    if (frame->kind == FRAGMENT && take_fragment(&link->in, frame))
        return QED_LINK_MESSAGE;
    return frame->kind == BEAT ? QED_LINK_BEAT : QED_LINK_ALIVE;
}

static qed_link_event answer_stranger(qed_link_end *link, const qed_frame *frame)
{
    if (frame->kind != CALL) {
        link->refusal_due = true;
        link->refused_session = frame->session;
        return QED_LINK_ALIVE;
    }
    qed_link_close(link);
    link->session = frame->session;
    link->open = link->in.answer_due = true;
    return QED_LINK_OPENED;
}

qed_link_event qed_link_read(qed_link_end *link, uint8_t byte, uint32_t now)
{
    const qed_frame *frame = &link->frame;
    const qed_frame_progress progress = qed_frame_read(&link->reader, byte, &link->frame);
    if (progress == QED_FRAME_DAMAGED) {
        link->damaged++;
        link->in.complaint_due = link->open;
    }
    if (progress != QED_FRAME_WHOLE || (bool)(frame->flags & FROM_CALLER) == link->calls)
        return QED_LINK_NOTHING;
    if (frame->session == link->session && (link->open || link->calls))
        return take_in_session(link, frame, now);
    return link->calls ? QED_LINK_NOTHING : answer_stranger(link, frame);
}

static size_t write_frame(qed_link_end *link, qed_frame frame, uint8_t *wire)
{
    qed_link_receiver *in = &link->in;
    frame.session = link->session;
    frame.expected = in->expected;
    frame.flags |= (link->calls ? FROM_CALLER : 0) | (in->listening ? LISTENING : 0) |
                   (in->complaint_due ? COMPLAINT : 0);
    in->complained |= in->complaint_due;
    in->answer_due = in->complaint_due = false;
    return qed_frame_write(&frame, wire);
}

// After a time-out even a held sender tries, since the word to go on may have been lost.
static bool has_fragment_due(qed_link_sender *out, uint32_t now)
{
    if (out->count > 0 && now - out->waiting_since >= (uint32_t)TIMEOUT_MS << out->timeouts) {
        out->next = out->acknowledged;
        out->held = false;
        out->timeouts += out->sent > 0 && out->timeouts < MOST_DOUBLINGS;
    }
    return !out->held && out->next < least(out->count, out->acknowledged + QED_LINK_WINDOW);
}

static qed_frame next_fragment(qed_link_end *link, uint32_t now)
{
    qed_link_sender *out = &link->out;
    const size_t index = out->next++, offset = index * QED_LINK_FRAGMENT;
    if (index < out->sent)
        link->resent++;
    else
        out->sent++;
    out->waiting_since = now;
    return (qed_frame){
        .kind = FRAGMENT,
        .flags = out->next == out->count ? LAST : 0,
        .sequence = (uint8_t)(out->first + index),
        .payload = offset > 0 ? out->bytes + offset : out->bytes,
        .size = least(QED_LINK_FRAGMENT, out->size - offset),
    };
}

size_t qed_link_write(qed_link_end *link, uint32_t now, uint8_t wire[QED_FRAME_BYTES])
{
    if (link->refusal_due) {
        link->refusal_due = false;
        const qed_frame refusal = {.kind = REFUSAL, .session = link->refused_session};
        return qed_frame_write(&refusal, wire);
    }
    // A caller that keeps speaking learns of it when the chip has restarted.
    const bool is_time = link->calls && now - link->spoke_at >= CALL_INTERVAL_MS;
    const bool has_fragment = has_fragment_due(&link->out, now);
    if (!has_fragment && !is_time && !link->in.answer_due && !link->in.complaint_due)
        return 0;
    link->spoke_at = now;
    const qed_frame bare = {.kind = link->open ? STATE : CALL};
    return write_frame(link, has_fragment ? next_fragment(link, now) : bare, wire);
}

size_t qed_link_beat(qed_link_end *link, const uint8_t *bytes, size_t size,
                     uint8_t wire[QED_FRAME_BYTES])
{
    return write_frame(link, (qed_frame){.kind = BEAT, .payload = bytes, .size = size}, wire);
}
