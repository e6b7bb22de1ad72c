#include "firmware/core/host_line.h"

#include "firmware/core/messages.h"
#include "firmware/core/transmit.h"

enum { BEAT_INTERVAL_MS = 500, BYTES_A_STEP = 1024 };

static void take_beat(qed_host_line *line, uint32_t now)
{
    const qed_frame *frame = &line->link.frame;
    qed_HostStatus beat = {0};
    if (qed_decode(qed_HostStatus_fields, &beat, (qed_slice){frame->payload, frame->size}) &&
        beat.version == qed_Version_VERSION_CURRENT)
        qed_supervisor_hear(&line->supervisor, &beat, now);
}

static void take_byte(qed_host_line *line, uint8_t byte, uint32_t now)
{
    const qed_link_event event = qed_link_read(&line->link, byte, now);
    if (event == QED_LINK_BEAT)
        take_beat(line, now);
    else if (event == QED_LINK_MESSAGE)
        line->errand = QED_ANSWERED;
    else if (line->errand == QED_ASKED && !line->link.in.listening) // the session has ended
        line->errand = QED_UNANSWERED;
}

void qed_host_line_step(qed_host_line *line, uint32_t now)
{
    uint8_t byte = 0;
    for (int i = 0; i < BYTES_A_STEP && qed_board_read(QED_HOST_LINE, &byte); i++)
        take_byte(line, byte, now);
    const bool lost = qed_supervisor_tend(&line->supervisor, now);
    if (lost)
        qed_link_close(&line->link);
    if (line->errand == QED_ASKED && (lost || now - line->asked_at >= QED_OFFLOAD_PATIENCE_MS))
        line->errand = QED_UNANSWERED;
    qed_transmit(&line->link, QED_HOST_LINE, now);
}

bool qed_host_line_wants_beat(const qed_host_line *line, uint32_t now)
{
    return line->link.open && now - line->beaten_at >= BEAT_INTERVAL_MS &&
           qed_board_room(QED_HOST_LINE) >= QED_FRAME_BYTES;
}

void qed_host_line_beat(qed_host_line *line, const qed_ChipStatus *status, uint32_t now)
{
    uint8_t payload[QED_FRAME_PAYLOAD], wire[QED_FRAME_BYTES];
    const size_t size = qed_encode(qed_ChipStatus_fields, status, payload, sizeof payload);
    qed_board_write(QED_HOST_LINE, wire, qed_link_beat(&line->link, payload, size, wire));
    line->beaten_at = now;
}

bool qed_host_line_ask(qed_host_line *line, qed_slice request, uint8_t *reply, size_t capacity)
{
    if (!line->link.open || line->supervisor.host != qed_ChipStatus_Host_READY)
        return false;
    line->errand = QED_ASKED;
    line->asked_at = qed_board_milliseconds(); // scoring has taken a while
    qed_link_send(&line->link, request.bytes, request.size);
    qed_link_listen(&line->link, reply, capacity);
    return true;
}

void qed_host_line_end_errand(qed_host_line *line)
{
    // A late reply must not be taken for that of the next request.
    if (line->link.in.listening || qed_link_is_sending(&line->link))
        qed_link_close(&line->link);
    line->errand = QED_NOT_ASKED;
}
