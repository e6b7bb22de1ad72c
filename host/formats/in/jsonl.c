// One JSON object a line. Its keys are named like the columns of a table.
#include "host/base/json.h"
#include "host/formats/in/columns.h"
#include "host/formats/in/source.h"

#include <string.h>

bool qed_looks_like_json(const char *line)
{
    // A sentence may start with a bracket too, as "{0} files" does.
    return g_regex_match_simple("^ *(\\[ *)?(\\{ *\"[^\"\t]*\" *:|[[{] *$)", line, 0, 0);
}

// Data frames write a missing text as null, and "2024" as a number. NULL for anything else.
static char *scalar_text(const json_t *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    switch (json_typeof(value)) {
    case JSON_STRING:
        return g_strdup(json_string_value(value));
    case JSON_INTEGER:
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    case JSON_REAL:
        return g_strdup(g_ascii_formatd(number, sizeof number, "%.15g", json_real_value(value)));
    case JSON_NULL:
        return g_strdup("");
    default:
        return NULL;
    }
}

// The array is new, the keys are the object's.
static char **list_keys(json_t *object)
{
    char **keys = g_new0(char *, json_object_size(object) + 1);
    char **key = keys;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        *key++ = (char *)json_object_iter_key(at);
    return keys;
}

// Returns what is wrong with the object, or NULL.
static char *take_fields(json_t *object, qed_segment *row)
{
    g_autofree char **keys = list_keys(object);
    const qed_columns columns = qed_find_columns(keys);
    char *fault = qed_columns_fault(&columns, keys);
    char **const fields[QED_COLUMN_ROLES] = {&row->src, &row->mt, &row->id};
    for (int role = 0; role < QED_COLUMN_ROLES; role++) {
        if (columns.index[role] == QED_NO_COLUMN)
            continue;
        const char *key = keys[columns.index[role]];
        *fields[role] = scalar_text(json_object_get(object, key));
        if (!*fields[role] && !fault)
            fault = g_strdup_printf("\"%s\" is not a string", key);
    }
    return fault;
}

static char *parse(const char *text, qed_segment *row)
{
    if (text[strspn(text, " \t")] == '[')
        return g_strdup("a JSON array, not one object a line; `jq -c '.[]'` converts it");
    json_error_t cause;
    g_autoptr(json_t) object = json_loads(text, JSON_REJECT_DUPLICATES, &cause);
    if (object)
        return take_fields(object, row);
    // Jansson quotes the input, and may cut it within a character.
    g_autofree char *reason = g_utf8_make_valid(cause.text, -1);
    return g_strdup_printf("not a whole JSON object at column %d: %s", cause.column, reason);
}

static qed_step step(qed_source *source, qed_segment *row, GError **error)
{
    qed_line line;
    const qed_step status = qed_source_next_line(source, &line, error);
    if (status != QED_STEP_ROW)
        return status;
    if (!line.problem && strspn(line.text, " \t") == line.length)
        return QED_STEP_AGAIN;
    g_autofree char *fault = parse(line.text, row);
    if (line.problem)
        qed_spoil_row(row, line.problem);
    else if (fault)
        row->problem = qed_source_problem(source, &line, fault);
    return QED_STEP_ROW;
}

const qed_input_format qed_jsonl_input = {
    .extensions = (const char *const[]){".jsonl", ".ndjson", ".json", NULL},
    .step = step,
};
