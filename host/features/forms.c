#include "host/features/forms.h"

#include "host/base/key_table.h"

enum { SHORT_PREFIX = 3, LONG_PREFIX = 5, CHARACTER_BITS = 21 };
enum { WORD_SALT = 1, ENDING_SALT, AFFIX_SALT };
enum { BEGINS_UPPER = 1, UPPER = 2, LOWER = 4, DIGIT = 8, PUNCTUATION = 16, OTHER = 32 };

static unsigned kind_of(gunichar character, bool is_first)
{
    if (g_unichar_islower(character))
        return LOWER;
    if (g_unichar_isupper(character))
        return is_first ? BEGINS_UPPER : UPPER;
    return g_unichar_isdigit(character)   ? DIGIT
           : g_unichar_ispunct(character) ? PUNCTUATION
                                          : OTHER;
}

static uint64_t last_characters(uint64_t tail, int count)
{
    return tail & (((uint64_t)1 << count * CHARACTER_BITS) - 1);
}

static qed_form form_of(const char *word)
{
    uint64_t key = WORD_SALT, prefixes[2] = {0}, tail = 0;
    unsigned shape = 0;
    for (int length = 1; *word; word = g_utf8_next_char(word), length++) {
        const gunichar character = g_utf8_get_char(word);
        const unsigned kind = kind_of(character, length == 1);
        const gunichar lower =
            kind & (UPPER | BEGINS_UPPER) ? g_unichar_tolower(character) : character;
        shape |= kind;
        key = qed_key_add(key, lower);
        tail = tail << CHARACTER_BITS | (kind == DIGIT ? '0' : lower);
        prefixes[0] = length <= SHORT_PREFIX ? key : prefixes[0];
        prefixes[1] = length <= LONG_PREFIX ? key : prefixes[1];
    }
    return (qed_form){
        .word = key,
        .ending = qed_key_add(qed_key_add(ENDING_SALT, shape), last_characters(tail, 2)),
        .affixes = {qed_key_add(AFFIX_SALT, prefixes[0]), qed_key_add(AFFIX_SALT + 1, prefixes[1]),
                    qed_key_add(AFFIX_SALT + 2, last_characters(tail, 3)),
                    qed_key_add(qed_key_add(AFFIX_SALT + 3, shape), last_characters(tail, 1))},
        .is_punctuation = shape == PUNCTUATION,
        .is_name = (shape & (BEGINS_UPPER | UPPER)) == BEGINS_UPPER,
        .is_number = shape == DIGIT,
    };
}

qed_form *qed_find_forms(const qed_sentence *sentence)
{
    qed_form *forms = g_new(qed_form, sentence->count);
    for (unsigned i = 0; i < sentence->count; i++)
        forms[i] = form_of(sentence->words[i]);
    return forms;
}
