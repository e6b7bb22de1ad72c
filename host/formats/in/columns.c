#include "host/formats/in/columns.h"

#include <glib.h>
#include <string.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

enum { LONGEST_NAME = 24 };

typedef struct {
    const char *name; // folded
    qed_column_role role;
    int rank; // the higher wins: beside "mt", a "target" is somebody else's translation
} known_name;

static const known_name KNOWN_NAMES[] = {
    {"src", QED_SRC_COLUMN, 2},
    {"srctext", QED_SRC_COLUMN, 2},
    {"sourcetext", QED_SRC_COLUMN, 2},
    {"sourcesegment", QED_SRC_COLUMN, 2},
    {"sourcesentence", QED_SRC_COLUMN, 2},
    {"source", QED_SRC_COLUMN, 1},
    {"original", QED_SRC_COLUMN, 1},
    {"originaltext", QED_SRC_COLUMN, 1},
    {"mt", QED_MT_COLUMN, 3},
    {"mttext", QED_MT_COLUMN, 2},
    {"mtoutput", QED_MT_COLUMN, 2},
    {"machinetranslation", QED_MT_COLUMN, 2},
    {"hypothesis", QED_MT_COLUMN, 2},
    {"hyp", QED_MT_COLUMN, 2},
    {"translation", QED_MT_COLUMN, 1},
    {"translatedtext", QED_MT_COLUMN, 1},
    {"target", QED_MT_COLUMN, 1},
    {"tgt", QED_MT_COLUMN, 1},
    {"trg", QED_MT_COLUMN, 1},
    {"targettext", QED_MT_COLUMN, 1},
    {"targetsegment", QED_MT_COLUMN, 1},
    {"targetsentence", QED_MT_COLUMN, 1},
    {"id", QED_ID_COLUMN, 4},
    {"segid", QED_ID_COLUMN, 3},
    {"segmentid", QED_ID_COLUMN, 3},
    {"index", QED_ID_COLUMN, 2},
    {"idx", QED_ID_COLUMN, 1},
};

// Folds case and drops what may stand between words, so that "Source Text" is "source_text".
static const known_name *look_up(const char *name)
{
    char folded[LONGEST_NAME + 1] = {0};
    for (size_t length = 0; *name; name++) {
        if (strchr(" _-", *name))
            continue;
        if (length == LONGEST_NAME)
            return NULL;
        folded[length++] = g_ascii_tolower(*name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(KNOWN_NAMES); i++)
        if (strcmp(folded, KNOWN_NAMES[i].name) == 0)
            return &KNOWN_NAMES[i];
    return NULL;
}

qed_columns qed_find_columns(char *const *names)
{
    qed_columns columns;
    int best_rank[QED_COLUMN_ROLES] = {0};
    for (int role = 0; role < QED_COLUMN_ROLES; role++)
        columns.index[role] = columns.rival[role] = QED_NO_COLUMN;
    for (int i = 0; names[i]; i++) {
        const known_name *known = look_up(names[i]);
        if (known && known->rank == best_rank[known->role]) {
            columns.rival[known->role] = i;
        } else if (known && known->rank > best_rank[known->role]) {
            best_rank[known->role] = known->rank;
            columns.index[known->role] = i;
            columns.rival[known->role] = QED_NO_COLUMN;
        }
    }
    return columns;
}

bool qed_columns_hold_pair(const qed_columns *columns)
{
    return columns->index[QED_SRC_COLUMN] != QED_NO_COLUMN &&
           columns->index[QED_MT_COLUMN] != QED_NO_COLUMN;
}

char *qed_columns_fault(const qed_columns *columns, char *const *names)
{
    static const char *const meanings[] = {"the source", "the translation", "the id"};
    static const char *const best_names[] = {"src", "mt", "id"};
    for (int role = 0; role < QED_COLUMN_ROLES; role++) {
        if (columns->index[role] == QED_NO_COLUMN && role != QED_ID_COLUMN)
            return g_strdup_printf("nothing is named as %s; call it \"%s\"", meanings[role],
                                   best_names[role]);
        if (columns->rival[role] != QED_NO_COLUMN)
            return g_strdup_printf(
                "both \"%s\" and \"%s\" could be %s; call just one of them \"%s\"",
                names[columns->index[role]], names[columns->rival[role]], meanings[role],
                best_names[role]);
    }
    return NULL;
}

static bool is_english_name_of(const char *code, const char *name)
{
    UChar english[LONGEST_NAME];
    char narrow[LONGEST_NAME];
    UErrorCode status = U_ZERO_ERROR;
    const int32_t length = uloc_getDisplayLanguage(code, "en", english, LONGEST_NAME, &status);
    u_strToUTF8(narrow, LONGEST_NAME, NULL, english, length, &status);
    return status <= U_ZERO_ERROR && status != U_STRING_NOT_TERMINATED_WARNING &&
           g_ascii_strcasecmp(narrow, name) == 0;
}

// "de", "de-AT" or "German".
static bool is_language(const char *name)
{
    if (!g_regex_match_simple("^([a-z]{2}([-_][a-z]{2,4})?|[a-z]{4,12})$", name, G_REGEX_CASELESS,
                              0))
        return false;
    const bool is_code = !g_ascii_isalpha(name[2]);
    for (const char *const *code = uloc_getISOLanguages(); *code; code++)
        if (strlen(*code) == 2 &&
            (is_code ? g_ascii_strncasecmp(*code, name, 2) == 0 : is_english_name_of(*code, name)))
            return true;
    return false;
}

bool qed_resembles_header(char *const *names)
{
    if (!names[0] || !names[1])
        return false;
    for (char *const *name = names; *name; name++)
        if (look_up(*name))
            return true;
    return g_ascii_strcasecmp(names[0], names[1]) != 0 && is_language(names[0]) &&
           is_language(names[1]);
}
