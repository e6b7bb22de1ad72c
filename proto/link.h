// Messages over a serial line that damages and loses bytes: each arrives once, whole and in order,
// for as long as the session lasts. Both ends run this code. It does no input or output, has no
// clock and allocates nothing.
//
// The computer calls and the chip answers. Whichever of them restarts, a new session begins, in
// which nothing of the old one can arrive. Times are in milliseconds, and may wrap.
#pragma once

#include "proto/frame.h"

enum {
    QED_LINK_BAUD = 115200,
    QED_LINK_FRAGMENT = 128, // bytes of a message in one frame
    QED_LINK_WINDOW = 4,     // fragments under way, which a receiver must be able to buffer
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
    size_t count, acknowledged, next, sent; // in fragments; the count is 0 between messages
    uint8_t first;                          // the sequence number of the first
    bool held;                              // the other end has no room
    uint32_t waiting_since;
    unsigned timeouts; // in a row
} qed_link_sender;

typedef struct {
    uint8_t *bytes;
    size_t capacity;
    size_t size; // above the capacity if the message did not fit, and only its start was kept
    uint8_t expected;
    bool listening, answer_due, complaint_due, complained;
} qed_link_receiver;

// Zeros make the end that answers.
typedef struct {
    bool calls, open;
    uint32_t session;
    qed_link_sender out;
    qed_link_receiver in;
    qed_frame_reader reader;
    qed_frame frame; // the last one read
    uint32_t spoke_at;
    bool refusal_due;
    uint32_t refused_session;
    uint32_t damaged, resent; // counts of frames
} qed_link_end;

// Makes the end that calls. `session` must be unlike any recent one, so take it at random.
void qed_link_call(qed_link_end *link, uint32_t session);
// Ends the session, and lets go of both buffers. A caller then calls again.
void qed_link_close(qed_link_end *link);

typedef enum {
    QED_LINK_NOTHING,
    QED_LINK_ALIVE,   // a sound frame that needs nothing done
    QED_LINK_OPENED,  // a new session: listen again, and send again what is still wanted
    QED_LINK_MESSAGE, // it is in `in`, and the link no longer listens
    QED_LINK_BEAT,    // it is the payload of `frame`
} qed_link_event;

// Takes a byte from the line.
qed_link_event qed_link_read(qed_link_end *link, uint8_t byte, uint32_t now);
// Gives the next frame for the line, or 0 bytes. Call it until then, and every few ticks.
size_t qed_link_write(qed_link_end *link, uint32_t now, uint8_t wire[QED_FRAME_BYTES]);

// These three are for an open link.

// Lets one message in. Until this call the other end holds it back.
void qed_link_listen(qed_link_end *link, uint8_t *buffer, size_t capacity);
// One message at a time. The bytes must stay as they are while the link is sending.
void qed_link_send(qed_link_end *link, const uint8_t *bytes, size_t size);
// Gives a frame that passes any message and is never sent again, for up to QED_FRAME_PAYLOAD bytes.
size_t qed_link_beat(qed_link_end *link, const uint8_t *bytes, size_t size,
                     uint8_t wire[QED_FRAME_BYTES]);

static inline bool qed_link_is_sending(const qed_link_end *link)
{
    return link->out.count > 0;
}
