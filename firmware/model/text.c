#include "firmware/model/text.h"

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

bool qed_chip_is_text(qed_chip_text text)
{
    static const uint32_t least[] = {1, 0x80, 0x800, 0x10000}; // for each number of further bytes
    for (size_t at = 0, more; at < text.size; at += more + 1) {
        const char *next = text.bytes + at;
        const uint8_t first = (uint8_t)*next;
        more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : first >= 0xc0;
        if (continues_character(*next) || first > 0xf4 || more >= text.size - at)
            return false;
        for (size_t i = 1; i <= more; i++)
            if (!continues_character(next[i]))
                return false;
        const uint32_t code = qed_next_character(&next);
        if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
            return false;
    }
    return true;
}

static qed_character look_up(const qed_image_parts *parts, uint32_t code)
{
    const uint32_t page = code / QED_PAGE_CHARACTERS;
    const uint32_t place = page < QED_PAGES ? parts->header->pages[page] : 0;
    return place ? parts->characters[(place - 1) * QED_PAGE_CHARACTERS + code % QED_PAGE_CHARACTERS]
                 : (qed_character){0};
}

static qed_spelling spell(const void *parts, uint32_t code)
{
    const qed_character found = look_up(parts, code);
    return (qed_spelling){found.glyph ? found.folded : code,
                          (qed_shape_kind)(found.traits & QED_TRAIT_SHAPE)};
}

qed_alphabet qed_chip_alphabet(const qed_image_parts *parts)
{
    return (qed_alphabet){spell, parts};
}

qed_census qed_chip_take_census(const qed_image_parts *parts, const qed_chip_text *words, int count)
{
    qed_census census = {0};
    for (const qed_chip_text *word = words; word < words + count; word++)
        for (const char *at = word->bytes; at < word->bytes + word->size; census.all++) {
            const uint8_t glyph = look_up(parts, qed_next_character(&at)).glyph;
            census.letters += glyph == QED_GLYPH_LETTER;
            census.undescribed += glyph == 0;
        }
    return census;
}

static uint16_t count_characters(const char *from, const char *to)
{
    uint16_t count = 0;
    for (; from < to; from++)
        count += !continues_character(*from);
    return count;
}

// Returns the new count.
static int add_word(qed_chip_word *words, int count, const char *text, size_t start, size_t end)
{
    if (count >= QED_CHIP_MAX_WORDS)
        return count + 1;
    const qed_chip_word last = count > 0 ? words[count - 1] : (qed_chip_word){0};
    const uint16_t first = last.end + count_characters(text + last.byte_end, text + start);
    words[count] = (qed_chip_word){(uint16_t)start, (uint16_t)end, first,
                                   first + count_characters(text + start, text + end)};
    return count + 1;
}

static bool is_ascii_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

int qed_chip_split_at_blanks(qed_chip_text text, qed_chip_word *words)
{
    int count = 0;
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && !is_ascii_blank(text.bytes[end]))
            continue;
        count = end > start ? add_word(words, count, text.bytes, start, end) : count;
        start = end + 1;
    }
    return count;
}

static void find_glyphs(const qed_image_parts *parts, qed_chip_text text, qed_glyph *glyphs)
{
    bool after_blank = true, is_open = false;
    for (const char *at = text.bytes; at < text.bytes + text.size;) {
        const uint32_t start = (uint32_t)(at - text.bytes), code = qed_next_character(&at);
        const uint32_t end = (uint32_t)(at - text.bytes);
        const qed_character found = look_up(parts, code);
        if (is_open && found.traits & QED_TRAIT_EXTENDS) {
            glyphs[-1].end = end;
            continue;
        }
        is_open = !(found.traits & (QED_TRAIT_BLANK | QED_TRAIT_INVISIBLE));
        const uint8_t guess = code <= UINT16_MAX ? QED_GLYPH_LETTER : QED_GLYPH_SYMBOL;
        if (is_open)
            *glyphs++ =
                (qed_glyph){start, end, code, found.glyph ? found.glyph : guess, after_blank};
        after_blank = found.traits & QED_TRAIT_BLANK || (after_blank && !is_open);
    }
    *glyphs = (qed_glyph){0};
}

static bool has_case(const void *parts, uint32_t code)
{
    return look_up(parts, code).traits & QED_TRAIT_CASED;
}

static bool is_lower(const void *parts, uint32_t code)
{
    return look_up(parts, code).traits & QED_TRAIT_LOWER;
}

// A chip has no dictionaries for the scripts that are written without blanks.
static bool breaks_anywhere(const void *parts, uint32_t offset)
{
    (void)parts;
    (void)offset;
    return true;
}

int qed_chip_split_raw(const qed_image_parts *parts, qed_chip_text text, qed_glyph *room,
                       qed_chip_word *words)
{
    const qed_script script = {has_case, is_lower, breaks_anywhere, parts};
    int count = 0;
    find_glyphs(parts, text, room);
    for (const qed_glyph *word = room, *end; word->kind; word = end) {
        end = qed_end_of_word(&script, word);
        count = add_word(words, count, text.bytes, word->start, end[-1].end);
    }
    return count;
}
