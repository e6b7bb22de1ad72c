#pragma once

#include "firmware/core/board.h"
#include "proto/link.h"

// Hands a line what its link has to say, as far as there is room.
static inline void qed_transmit(qed_link_end *link, qed_line line, uint32_t now)
{
    uint8_t wire[QED_FRAME_BYTES];
    for (size_t size = 0;
         qed_board_room(line) >= sizeof wire && (size = qed_link_write(link, now, wire)) > 0;)
        qed_board_write(line, wire, size);
}
