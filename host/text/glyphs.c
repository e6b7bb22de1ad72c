#include "host/text/glyphs.h"

#include <unicode/uchar.h>

enum { ZERO_WIDTH_SPACE = 0x200B, KEYCAP = 0x20E3 };

bool qed_is_blank(uint32_t code)
{
    const UChar32 character = (UChar32)code;
    return u_isUWhiteSpace(character) || character == ZERO_WIDTH_SPACE ||
           u_charType(character) == U_CONTROL_CHAR;
}

static bool is_unspaced(UChar32 letter)
{
    const int breaking = u_getIntPropertyValue(letter, UCHAR_LINE_BREAK);
    const bool fullwidth_latin =
        u_getIntPropertyValue(letter, UCHAR_DECOMPOSITION_TYPE) == U_DT_WIDE;
    return breaking == U_LB_COMPLEX_CONTEXT ||              // Thai, Lao, Khmer, Burmese
           breaking == U_LB_NONSTARTER ||                   // marks of repetition
           breaking == U_LB_CONDITIONAL_JAPANESE_STARTER || // small kana
           (breaking == U_LB_IDEOGRAPHIC && !fullwidth_latin);
}

qed_glyph_kind qed_glyph_kind_of(uint32_t code)
{
    const UChar32 character = (UChar32)code;
    switch (character) {
    case U'-':
    case U'\u2010': // hyphen
    case U'\u2011': // no-break hyphen
        return QED_GLYPH_HYPHEN;
    case U'.':
        return QED_GLYPH_PERIOD;
    case U',':
        return QED_GLYPH_COMMA;
    case U'\'':
    case U'’':
        return QED_GLYPH_APOSTROPHE;
    default:
        break;
    }
    if (u_isdigit(character))
        return QED_GLYPH_DIGIT;
    if (!u_isUAlphabetic(character) || u_hasBinaryProperty(character, UCHAR_EXTENDED_PICTOGRAPHIC))
        return QED_GLYPH_SYMBOL;
    return is_unspaced(character) ? QED_GLYPH_UNSPACED : QED_GLYPH_LETTER;
}

// A cluster can mix blanks with marks, so it is read character by character. Invisible characters
// after the base stay in the glyph: they shape emoji and Indic letters.
static void add_cluster(GArray *glyphs, const char *text, uint32_t start, uint32_t end,
                        bool *after_blank)
{
    if (end == start + 1 && g_ascii_isalpha(text[start])) { // most are, and ICU is slow to say so
        const qed_glyph letter = {start, end, (gunichar)text[start], QED_GLYPH_LETTER,
                                  *after_blank};
        g_array_append_val(glyphs, letter);
        *after_blank = false;
        return;
    }
    qed_glyph glyph = {0};
    for (uint32_t at = start, next; at < end; at = next) {
        const gunichar character = g_utf8_get_char(text + at);
        next = (uint32_t)(g_utf8_next_char(text + at) - text);
        if (qed_is_blank(character)) {
            *after_blank = true;
        } else if (glyph.kind) {
            glyph.end = next;
            glyph.kind = character == KEYCAP ? QED_GLYPH_SYMBOL : glyph.kind;
        } else if (!u_hasBinaryProperty((UChar32)character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT)) {
            glyph = (qed_glyph){at, next, character, qed_glyph_kind_of(character), *after_blank};
            *after_blank = false;
        }
    }
    if (glyph.kind)
        g_array_append_val(glyphs, glyph);
}

GArray *qed_find_glyphs(UBreakIterator *clusters, const char *text)
{
    GArray *glyphs = g_array_new(true, false, sizeof(qed_glyph));
    bool after_blank = true;
    for (int32_t start = 0, end; (end = ubrk_next(clusters)) != UBRK_DONE; start = end)
        add_cluster(glyphs, text, (uint32_t)start, (uint32_t)end, &after_blank);
    return glyphs;
}
