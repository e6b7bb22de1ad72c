#include "host/text/sentence.h"

#include <string.h>

enum { FIRST_MARK = 0x300 }; // no earlier character joins the one before it

// Takes `text`, which holds `count` words, each with its NUL.
static qed_sentence *pack(GString *text, unsigned count)
{
    qed_sentence *sentence = g_malloc(sizeof *sentence + count * sizeof(char *) + text->len);
    const char *word = memcpy(&sentence->words[count], text->str, text->len);
    sentence->count = count;
    for (unsigned i = 0; i < count; i++, word += strlen(word) + 1)
        sentence->words[i] = word;
    g_string_free(text, true);
    return sentence;
}

static GString *append_words(GString *text, const char *const *words, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        g_string_append_len(text, words[i], (gssize)strlen(words[i]) + 1);
    return text;
}

qed_sentence *qed_sentence_new(const char *const *words, unsigned count)
{
    return pack(append_words(g_string_new(NULL), words, count), count);
}

qed_sentence *qed_sentence_of(const char *text, const GArray *words)
{
    GString *packed = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        const qed_word word = g_array_index(words, qed_word, i);
        g_string_append_len(packed, text + word.byte_start, word.byte_end - word.byte_start);
        g_string_append_c(packed, '\0');
    }
    return pack(packed, words->len);
}

qed_sentence *qed_sentence_split(qed_splitter *splitter, const char *text)
{
    g_autoptr(GArray) words = qed_split_words(splitter, text);
    return qed_sentence_of(text, words);
}

// Normalising is slow, and most text has no need of it.
char *qed_compose(const char *text)
{
    gunichar before = 0, joined = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (character >= FIRST_MARK && (g_unichar_combining_class(character) != 0 ||
                                        g_unichar_compose(before, character, &joined)))
            return g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
        before = character;
    }
    return NULL;
}

qed_sentence *qed_sentence_compose(const qed_sentence *sentence)
{
    GString *packed = g_string_new(NULL);
    for (unsigned i = 0; i < sentence->count; i++) {
        const char *word = sentence->words[i];
        g_autofree char *composed = qed_compose(word);
        append_words(packed, composed ? (const char **)&composed : &word, 1);
    }
    return pack(packed, sentence->count);
}

qed_sentence *qed_sentence_map(const qed_sentence *sentence, gunichar (*map)(gunichar))
{
    GString *packed = g_string_new(NULL);
    for (unsigned i = 0; i < sentence->count; i++) {
        for (const char *at = sentence->words[i]; *at; at = g_utf8_next_char(at)) {
            const gunichar character = map(g_utf8_get_char(at));
            if (character > G_MAXINT8)
                g_string_append_unichar(packed, character);
            else if (character)
                g_string_append_c(packed, (char)character);
        }
        g_string_append_c(packed, '\0');
    }
    return pack(packed, sentence->count);
}

qed_sentence *qed_sentence_splice(const qed_sentence *sentence, unsigned start, unsigned end,
                                  const char *const *words, unsigned count)
{
    GString *packed = append_words(g_string_new(NULL), sentence->words, start);
    append_words(packed, words, count);
    append_words(packed, sentence->words + end, sentence->count - end);
    return pack(packed, sentence->count - (end - start) + count);
}

unsigned qed_count_pieces(const qed_sentence *first, const qed_sentence *second, unsigned longest)
{
    return (MAX(first->count, second->count) + longest - 1) / longest;
}

qed_sentence *qed_sentence_piece(const qed_sentence *sentence, unsigned index, unsigned pieces,
                                 unsigned *start)
{
    const uint64_t count = sentence->count;
    *start = (unsigned)(count * index / pieces);
    const unsigned end = (unsigned)(count * (index + 1) / pieces);
    return qed_sentence_new(sentence->words + *start, end - *start);
}
