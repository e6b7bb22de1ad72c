// Collects a line as a person types it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { QED_TYPED_BYTES = 4096, QED_LONGEST_ECHO = 8 };

// Starts as zeros.
typedef struct {
    char text[QED_TYPED_BYTES + 1];
    size_t size;
    const char *fault; // why the line is not what was typed, or NULL
    bool after_return;
    enum { QED_PLAIN_KEYS, QED_AFTER_ESCAPE, QED_IN_SEQUENCE } escape;
} qed_editor;

// Echoes the key on the client's line. Returns whether `text` is complete, with a NUL at its end.
bool qed_editor_take(qed_editor *editor, uint8_t key);
void qed_editor_clear(qed_editor *editor);
