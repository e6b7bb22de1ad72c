#include "firmware/model/inputs/entries.h"

bool qed_entries_are_sound(const qed_entries *entries)
{
    for (int row = 0; row < entries->rows; row++)
        if ((entries->row_classes[row] & ~QED_STOP_WORD) >= entries->classes)
            return false;
    return entries->classes <= QED_MOST_CLASSES;
}

qed_entry qed_entry_of(const qed_entries *entries, const qed_form *form)
{
    const uint16_t own = qed_key_table_get_below(entries->words, form->word, entries->rows);
    const uint16_t row =
        own ? own : qed_key_table_get_below(entries->words, form->ending, entries->rows);
    const uint16_t class = entries->row_classes[row];
    return (qed_entry){row, class & ~QED_STOP_WORD, own != 0, own && class & QED_STOP_WORD};
}
