#include "firmware/core/editor.h"

#include "firmware/core/board.h"

#include <string.h>

enum { CONTROL_C = 3, CONTROL_U = 21, ESCAPE = 27, DELETE = 127 };

static void echo(const char *text)
{
    qed_board_write(QED_CLIENT_LINE, text, strlen(text));
}

void qed_editor_clear(qed_editor *editor)
{
    editor->size = 0;
    editor->fault = NULL;
    editor->escape = QED_PLAIN_KEYS;
}

// Such as that of an arrow key.
static bool skip_escape_sequence(qed_editor *editor, uint8_t key)
{
    const bool within = editor->escape != QED_PLAIN_KEYS && key >= ' ';
    const bool goes_on = editor->escape == QED_AFTER_ESCAPE ? key == '[' || key == 'O' : key < '@';
    editor->escape = key == ESCAPE       ? QED_AFTER_ESCAPE
                     : within && goes_on ? QED_IN_SEQUENCE
                                         : QED_PLAIN_KEYS;
    return within;
}

static void erase_character(qed_editor *editor)
{
    if (editor->size == 0)
        return;
    do
        editor->size--;
    while (editor->size > 0 && (editor->text[editor->size] & 0xC0) == 0x80);
    echo("\b \b");
}

static void append(qed_editor *editor, uint8_t key)
{
    if (editor->size == QED_TYPED_BYTES) {
        editor->fault = "refused: a typed line may be 4 KiB\r\n";
        return;
    }
    editor->text[editor->size++] = (char)key;
    qed_board_write(QED_CLIENT_LINE, &key, 1);
}

bool qed_editor_take(qed_editor *editor, uint8_t key)
{
    const bool ends_line = key == '\r' || (key == '\n' && !editor->after_return);
    editor->after_return = key == '\r';
    if (skip_escape_sequence(editor, key))
        return false;
    if (ends_line) {
        editor->text[editor->size] = '\0';
        echo("\r\n");
    } else if (key == CONTROL_C || key == CONTROL_U) {
        qed_editor_clear(editor);
        echo("^C\r\n> ");
    } else if (key == '\b' || key == DELETE) {
        erase_character(editor);
    } else if (key >= ' ' || key == '\t') {
        append(editor, key);
    }
    return ends_line;
}
