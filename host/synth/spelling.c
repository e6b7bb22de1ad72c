#include "host/synth/spelling.h"

#include <string.h>

static bool follows_without_blank(gunichar first)
{
    switch (g_unichar_break_type(first)) {
    case G_UNICODE_BREAK_IDEOGRAPHIC:
    case G_UNICODE_BREAK_COMPLEX_CONTEXT:
    case G_UNICODE_BREAK_CLOSE_PUNCTUATION:
    case G_UNICODE_BREAK_CLOSE_PARENTHESIS:
    case G_UNICODE_BREAK_EXCLAMATION:
    case G_UNICODE_BREAK_INFIX_SEPARATOR:
        return true;
    default:
        return false;
    }
}

void qed_spell(const qed_tokenizer *tokenizer, const char *word, GArray *ids)
{
    if (!follows_without_blank(g_utf8_get_char(word))) {
        qed_tokenizer_encode(tokenizer, word, strlen(word), ids);
        return;
    }
    // The tokenizer starts any text with a blank. A Latin letter takes it, and since no piece spans
    // two scripts, it can be cut off again.
    g_autofree char *led = g_strconcat("a", word, NULL);
    const guint start = ids->len;
    qed_tokenizer_encode(tokenizer, led, 1, ids);
    const guint lead = ids->len - start;
    g_array_set_size(ids, start);
    qed_tokenizer_encode(tokenizer, led, strlen(led), ids);
    g_array_remove_range(ids, start, MIN(lead, ids->len - start));
}
