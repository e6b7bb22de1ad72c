// Cuts text into the lower-case words that profiles count and judge.
#include "host/text/familiarity_profile.h"

#include <string.h>

uint32_t qed_key_of_letters(const gunichar *letters, unsigned count)
{
    uint64_t hash = count;
    for (unsigned i = 0; i < count; i++)
        hash = (hash ^ (hash >> 29) ^ letters[i]) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(hash >> (64 - KEY_BITS));
}

// Addresses, paths, identifiers and placeholders belong to no language.
static const char *skip_code(const char *text)
{
    const char *end = text;
    bool is_code = false;
    for (; g_ascii_isgraph(*end); end++)
        is_code |= strchr("/\\_@=%&0123456789", *end) || (*end == '.' && g_ascii_isalpha(end[1]));
    return is_code ? end : text;
}

// A repeated word is no new evidence.
static void end_word(word_list *list, word *w)
{
    if (w->length == 0)
        return;
    w->letters[w->length + 1] = 0;
    w->key = qed_key_of_letters(w->letters, w->length + 2);
    w->script = (uint8_t)g_unichar_get_script(w->letters[1]);
    unsigned i = 0;
    while (i < list->count && list->words[i].key != w->key)
        i++;
    if (i == list->count && i < MAX_WORDS)
        list->words[list->count++] = *w;
    w->length = 0;
}

// A wide letter counts as a word, because Chinese and Japanese need not have blanks.
void qed_find_distinct_words(const char *text, word_list *list)
{
    word w = {0};
    list->count = 0;
    for (text = skip_code(text); *text && list->count < MAX_WORDS;) {
        gunichar c = g_utf8_get_char(text);
        bool is_letter = g_unichar_isalpha(c) || g_unichar_ismark(c);
        bool stands_alone = c >= 0x1100 && g_unichar_iswide(c);
        if (!is_letter || stands_alone)
            end_word(list, &w);
        if (is_letter && w.length < MAX_LETTERS)
            w.letters[++w.length] = g_unichar_tolower(g_unichar_toupper(c));
        if (stands_alone)
            end_word(list, &w);
        text = g_utf8_next_char(text);
        if (c == ' ' || stands_alone)
            text = skip_code(text);
    }
    end_word(list, &w);
}
