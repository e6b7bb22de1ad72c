// Bounds on users' input. They keep memory constant, and make a wrong file a quick refusal.
#pragma once

enum {
    QED_MIB = 1 << 20,
    QED_MAX_LINE_BYTES = 1 * QED_MIB, // as UTF-8; also bounds a CSV row that spans lines
    QED_MAX_ROW_LINES = 200,          // of one CSV row
    QED_MAX_TITLE_LINES = 20,         // above the header of a table
};
