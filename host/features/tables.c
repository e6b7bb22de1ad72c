#include "host/features/tables.h"

#include "host/text/familiarity.h"

const char *const qed_table_names[QED_TABLES] = {"table.words",         "table.classes",
                                                 "table.dictionary",    "table.ngrams",
                                                 "table.src_languages", "table.mt_languages"};

static const uint16_t *classes_of_rows(const qed_tables *tables)
{
    return g_bytes_get_data(tables->stored[QED_CLASS_TABLE], NULL);
}

// The last entry of the class table is the number of classes.
static bool count_classes(qed_tables *tables)
{
    const size_t entries = g_bytes_get_size(tables->stored[QED_CLASS_TABLE]) / sizeof(uint16_t);
    if (entries <= QED_FIRST_WORD_ROW || entries > QED_MOST_ROWS + 1)
        return false;
    tables->rows = (int)entries - 1;
    tables->classes = classes_of_rows(tables)[tables->rows];
    for (int row = 0; row < tables->rows; row++)
        if ((classes_of_rows(tables)[row] & ~QED_STOP_WORD) >= tables->classes)
            return false;
    return tables->classes <= QED_MOST_CLASSES;
}

qed_tables *qed_tables_new(GBytes *const stored[QED_TABLES], GError **error)
{
    g_autoptr(qed_tables) tables = g_new0(qed_tables, 1);
    for (int i = 0; i < QED_TABLES; i++)
        tables->stored[i] = g_bytes_ref(stored[i]);
    tables->words = qed_key_table_view(stored[QED_WORD_TABLE]);
    tables->ngrams = qed_key_table_view(stored[QED_NGRAM_TABLE]);
    tables->aligner = qed_aligner_open(stored[QED_DICTIONARY]);
    if (count_classes(tables) && qed_familiarity_is_sound(stored[QED_SRC_LANGUAGES]) &&
        qed_familiarity_is_sound(stored[QED_MT_LANGUAGES]))
        return g_steal_pointer(&tables);
    qed_fail(error, QED_ERROR_MODEL, "the model's tables of words are damaged");
    return NULL;
}

void qed_tables_free(qed_tables *tables)
{
    if (!tables)
        return;
    for (int i = 0; i < QED_TABLES; i++)
        g_bytes_unref(tables->stored[i]);
    qed_aligner_free(tables->aligner);
    g_free(tables);
}

static uint16_t find_below(const qed_tables *tables, uint64_t key, int limit)
{
    const uint16_t found = qed_key_table_get(tables->words, key);
    return found < limit ? found : 0;
}

qed_entry qed_find_entry(const qed_tables *tables, const qed_form *form, const char *tag)
{
    const uint16_t own = find_below(tables, form->word, tables->rows);
    const uint16_t row = own ? own : find_below(tables, form->ending, tables->rows);
    const uint16_t usual = classes_of_rows(tables)[row];
    const uint16_t given = tag ? find_below(tables, qed_tag_key(tag), tables->classes) : 0;
    return (qed_entry){row, given ? given : usual & ~QED_STOP_WORD, own != 0,
                       own && usual & QED_STOP_WORD};
}

uint64_t qed_tag_key(const char *tag)
{
    uint64_t key = 0;
    for (; *tag; tag++)
        key = qed_key_add(key, (unsigned char)g_ascii_toupper(*tag));
    return key;
}
