#include "host/text/forms.h"

#include <string.h>

qed_spelling qed_spelling_of(uint32_t character)
{
    if (character >= 'a' && character <= 'z')
        return (qed_spelling){character, QED_LOWER};
    switch (g_unichar_type(character)) {
    case G_UNICODE_LOWERCASE_LETTER:
        return (qed_spelling){character, QED_LOWER};
    case G_UNICODE_UPPERCASE_LETTER:
        return (qed_spelling){g_unichar_tolower(character), QED_UPPER};
    case G_UNICODE_TITLECASE_LETTER:
        return (qed_spelling){g_unichar_tolower(character), QED_OTHER};
    case G_UNICODE_DECIMAL_NUMBER:
        return (qed_spelling){'0' + (uint32_t)g_unichar_digit_value(character), QED_DIGIT};
    default:
        return (qed_spelling){character,
                              g_unichar_ispunct(character) ? QED_PUNCTUATION : QED_OTHER};
    }
}

static qed_spelling spell(G_GNUC_UNUSED const void *context, uint32_t character)
{
    return qed_spelling_of(character);
}

static const qed_alphabet unicode = {spell, NULL};

qed_form *qed_find_forms(const qed_sentence *sentence)
{
    qed_form *forms = g_new(qed_form, sentence->count);
    for (unsigned i = 0; i < sentence->count; i++)
        forms[i] = qed_form_of(unicode, sentence->words[i], strlen(sentence->words[i]));
    return forms;
}

uint64_t *qed_find_stems(const qed_sentence *sentence)
{
    uint64_t *stems = g_new0(uint64_t, sentence->count + 1);
    for (unsigned i = 0; i < sentence->count; i++)
        stems[i + 1] = qed_stem_of(unicode, sentence->words[i], strlen(sentence->words[i]));
    return stems;
}
