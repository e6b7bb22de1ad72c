#include "host/text/words.h"

#include <string.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>

struct qed_splitter {
    UBreakIterator *breaks; // NULL for pretokenized text
};

qed_splitter *qed_splitter_new(bool pretokenized, GError **error)
{
    UErrorCode status = U_ZERO_ERROR;
    UBreakIterator *breaks = pretokenized ? NULL : ubrk_open(UBRK_WORD, "", NULL, 0, &status);
    if (U_FAILURE(status)) {
        qed_fail(error, QED_ERROR_SYSTEM, "ICU cannot find words: %s", u_errorName(status));
        return NULL;
    }
    qed_splitter *splitter = g_new(qed_splitter, 1);
    splitter->breaks = breaks;
    return splitter;
}

void qed_splitter_free(qed_splitter *splitter)
{
    if (splitter)
        ubrk_close(splitter->breaks);
    g_free(splitter);
}

static void add_word(GArray *words, const char *text, size_t start, size_t end)
{
    const qed_word last =
        words->len ? g_array_index(words, qed_word, words->len - 1) : (qed_word){0};
    qed_word word = {.byte_start = start, .byte_end = end};
    word.start = last.end + g_utf8_pointer_to_offset(text + last.byte_end, text + start);
    word.end = word.start + g_utf8_pointer_to_offset(text + start, text + end);
    g_array_append_val(words, word);
}

static void split_at_blanks(const char *text, GArray *words)
{
    static const char blanks[] = " \t\n\v\f\r";
    for (size_t at = strspn(text, blanks); text[at]; at += strspn(text + at, blanks)) {
        const size_t length = strcspn(text + at, blanks);
        add_word(words, text, at, at + length);
        at += length;
    }
}

static void split_raw(UBreakIterator *breaks, const char *text, GArray *words)
{
    UErrorCode status = U_ZERO_ERROR;
    UText *view = utext_openUTF8(NULL, text, -1, &status);
    ubrk_setUText(breaks, view, &status);
    for (int32_t start = 0, end; (end = ubrk_next(breaks)) != UBRK_DONE; start = end)
        if (!u_isUWhiteSpace((UChar32)g_utf8_get_char(text + start)))
            add_word(words, text, start, end);
    utext_close(view);
}

GArray *qed_split_words(qed_splitter *splitter, const char *text)
{
    GArray *words = g_array_new(false, false, sizeof(qed_word));
    if (splitter->breaks)
        split_raw(splitter->breaks, text, words);
    else
        split_at_blanks(text, words);
    return words;
}
