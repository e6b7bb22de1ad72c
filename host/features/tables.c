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
    const qed_entries all = qed_entries_of(tables);
    return qed_entries_are_sound(&all);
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

qed_entries qed_entries_of(const qed_tables *tables)
{
    return (qed_entries){tables->words, classes_of_rows(tables), tables->rows, tables->classes};
}

uint16_t qed_class_of_tag(const qed_tables *tables, const char *tag)
{
    return qed_key_table_get_below(tables->words, qed_tag_key(tag), tables->classes);
}

uint64_t qed_tag_key(const char *tag)
{
    uint64_t key = 0;
    for (; *tag; tag++)
        key = qed_key_add(key, (unsigned char)g_ascii_toupper(*tag));
    return key;
}
