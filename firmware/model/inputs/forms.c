#include "firmware/model/inputs/forms.h"

enum { SHORT_PREFIX = 3, LONG_PREFIX = 5, CHARACTER_BITS = 21 };
enum { WORD_SALT = 1, ENDING_SALT, AFFIX_SALT };
enum { BEGINS_UPPER = 1, UPPER = 2, LOWER = 4, DIGIT = 8, PUNCTUATION = 16, OTHER = 32 };

// Cutting off endings pools the forms of a word, which a small corpus has too few of each.
enum { STEM_LETTERS = 5 };

static unsigned kind_of(qed_spelling spelling, bool is_first)
{
    switch (spelling.kind) {
    case QED_LOWER:
        return LOWER;
    case QED_UPPER:
        return is_first ? BEGINS_UPPER : UPPER;
    case QED_DIGIT:
        return DIGIT;
    case QED_PUNCTUATION:
        return PUNCTUATION;
    default:
        return OTHER;
    }
}

static uint64_t last_characters(uint64_t tail, int count)
{
    return tail & (((uint64_t)1 << count * CHARACTER_BITS) - 1);
}

qed_form qed_form_of(qed_alphabet alphabet, const char *word, size_t size)
{
    uint64_t key = WORD_SALT, prefixes[2] = {0}, tail = 0;
    unsigned shape = 0;
    const char *end = word + size;
    for (int length = 1; word < end; length++) {
        const uint32_t character = qed_next_character(&word);
        const qed_spelling spelling = alphabet.spell(alphabet.context, character);
        const unsigned kind = kind_of(spelling, length == 1);
        const uint32_t lower = spelling.kind == QED_UPPER ? spelling.folded : character;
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

uint64_t qed_stem_of(qed_alphabet alphabet, const char *word, size_t size)
{
    uint64_t key = 1;
    const char *end = word + size;
    for (int letters = 0; word < end && letters < STEM_LETTERS;) {
        const qed_spelling spelling = alphabet.spell(alphabet.context, qed_next_character(&word));
        key = qed_key_add(key, spelling.folded);
        letters += spelling.kind != QED_DIGIT;
    }
    return key;
}
