#include "host/export/characters.h"

#include "host/formats/wmt_set.h"
#include "host/text/forms.h"
#include "host/text/glyphs.h"

#include <unicode/uchar.h>

enum { USED_BY_ONE_IN = 200 }; // of the examples
enum { KEYCAP = 0x20e3 };

static void add_page(qed_image *header, size_t page)
{
    if (header->pages[page] == 0)
        header->pages[page] = (uint8_t)++header->page_count;
}

static void note_pages(const char *text, bool used[QED_PAGES])
{
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        if (character <= UINT16_MAX && qed_glyph_kind_of(character) != QED_GLYPH_UNSPACED)
            used[character / QED_PAGE_CHARACTERS] = true;
    }
}

void qed_choose_pages(const GArray *examples, qed_image *header)
{
    static const gunichar always[] = {U'a', U'é', U'ő', U'ș', U'–', U'€', U'™'};
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        add_page(header, always[i] / QED_PAGE_CHARACTERS);
    unsigned uses[QED_PAGES] = {0};
    for (unsigned i = 0; i < examples->len; i++) {
        bool used[QED_PAGES] = {0};
        note_pages(g_array_index(examples, qed_example, i).src, used);
        note_pages(g_array_index(examples, qed_example, i).mt, used);
        for (size_t page = 0; page < QED_PAGES; page++)
            uses[page] += used[page] && header->pages[page] == 0;
    }
    while (header->page_count < QED_MOST_PAGES) {
        size_t best = 0;
        for (size_t page = 0; page < QED_PAGES; page++)
            best = uses[page] > uses[best] ? page : best;
        if (uses[best] * USED_BY_ONE_IN <= examples->len)
            break;
        add_page(header, best);
        uses[best] = 0;
    }
}

// A chip neither joins accents to letters nor has dictionaries of words.
static bool needs_host(UChar32 character)
{
    return character == KEYCAP || !u_isdefined(character) ||
           u_getIntPropertyValue(character, UCHAR_NFC_QUICK_CHECK) != 1 ||
           qed_glyph_kind_of((uint32_t)character) == QED_GLYPH_UNSPACED;
}

static bool extends_glyph(UChar32 character)
{
    const int breaking = u_getIntPropertyValue(character, UCHAR_GRAPHEME_CLUSTER_BREAK);
    return breaking == U_GCB_EXTEND || breaking == U_GCB_SPACING_MARK || breaking == U_GCB_ZWJ;
}

static qed_character describe(uint32_t code)
{
    const UChar32 character = (UChar32)code;
    const qed_spelling spelling = qed_spelling_of(code);
    const bool is_invisible = u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
    const unsigned traits = spelling.kind | (qed_is_blank(code) ? QED_TRAIT_BLANK : 0) |
                            (is_invisible ? QED_TRAIT_INVISIBLE : 0) |
                            (extends_glyph(character) ? QED_TRAIT_EXTENDS : 0) |
                            (u_hasBinaryProperty(character, UCHAR_CASED) ? QED_TRAIT_CASED : 0) |
                            (u_isULowercase(character) ? QED_TRAIT_LOWER : 0);
    return (qed_character){(uint16_t)spelling.folded,
                           needs_host(character) ? 0 : (uint8_t)qed_glyph_kind_of(code),
                           (uint8_t)traits};
}

void qed_describe_characters(qed_image *image)
{
    qed_image_parts parts;
    qed_image_lay_out(image, &parts);
    for (uint32_t code = 0; code <= UINT16_MAX; code++) {
        const size_t place = image->pages[code / QED_PAGE_CHARACTERS];
        if (place > 0)
            ((qed_character *)
                 parts.characters)[(place - 1) * QED_PAGE_CHARACTERS + code % QED_PAGE_CHARACTERS] =
                describe(code);
    }
}
