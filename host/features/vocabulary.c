#include "host/features/vocabulary.h"

#include "host/features/classes.h"

enum { LEAST_GROUPS = 2, ENDING_SHARE = 8 };

// A word that is in one sentence in so many is a stop word.
enum { STOP_WORD_GROUPS = 50 };

typedef struct {
    uint64_t key;
    unsigned groups, last_group;
    int row;
} candidate;

// The tag that a row mostly has, by the majority vote of Boyer and Moore.
typedef struct {
    uint16_t class;
    int lead;
} vote;

typedef struct {
    GHashTable *candidates, *tags; // by key
    GPtrArray *counted;            // the candidates since the last choice, as they came
    GPtrArray *rows;               // those that were chosen
    GArray *tag_keys;              // of uint64_t, by class
    GArray *text;                  // of uint16_t rows
    vote *votes;
    unsigned group;
} census;

static candidate *find(const census *c, uint64_t key)
{
    return g_hash_table_lookup(c->candidates, qed_key_pointer(key));
}

static int row_of(const census *c, uint64_t key)
{
    const candidate *found = find(c, key);
    return found ? found->row : QED_UNKNOWN_ROW;
}

static void count(census *c, uint64_t key)
{
    candidate *found = find(c, key);
    if (!found) {
        found = g_memdup2(&(candidate){.key = key}, sizeof *found);
        g_hash_table_insert(c->candidates, qed_key_pointer(key), found);
        g_ptr_array_add(c->counted, found);
    }
    found->groups += found->last_group != c->group;
    found->last_group = c->group;
}

typedef void visitor(census *c, const qed_form *form, const char *tag);

static void count_word(census *c, const qed_form *form, G_GNUC_UNUSED const char *tag)
{
    count(c, form->word);
}

static void count_rare_ending(census *c, const qed_form *form, G_GNUC_UNUSED const char *tag)
{
    if (row_of(c, form->word) == QED_UNKNOWN_ROW)
        count(c, form->ending);
}

// 0 once there are too many.
static uint16_t class_of_tag(census *c, const char *tag)
{
    const uint64_t key = qed_tag_key(tag);
    unsigned class = GPOINTER_TO_UINT(g_hash_table_lookup(c->tags, qed_key_pointer(key)));
    if (class == 0 && QED_LEARNED_CLASSES + c->tag_keys->len < QED_MOST_CLASSES) {
        class = QED_LEARNED_CLASSES + c->tag_keys->len;
        g_array_append_val(c->tag_keys, key);
        g_hash_table_insert(c->tags, qed_key_pointer(key), GUINT_TO_POINTER(class));
    }
    return (uint16_t) class;
}

static void write_down(census *c, const qed_form *form, const char *tag)
{
    const int own = row_of(c, form->word);
    const uint16_t row = (uint16_t)(own ? own : row_of(c, form->ending));
    g_array_append_val(c->text, row);
    if (!tag)
        return;
    const uint16_t class = class_of_tag(c, tag);
    vote *v = &c->votes[row];
    v->class = v->lead == 0 ? class : v->class;
    v->lead += v->class == class ? 1 : -1;
}

static void visit_all(census *c, const GPtrArray *groups, visitor *visit)
{
    for (unsigned g = 0; g < groups->len; g++) {
        const qed_text_group *group = groups->pdata[g];
        c->group = g + 1;
        for (unsigned t = 0; t <= group->translations->len; t++) {
            const qed_text *text =
                t == 0 ? &group->source : &g_array_index(group->translations, qed_text, t - 1);
            g_autofree qed_form *forms = qed_find_forms(text->words);
            for (unsigned i = 0; i < text->words->count; i++)
                visit(c, &forms[i], text->tags ? text->tags->words[i] : NULL);
            if (visit == write_down)
                g_array_append_vals(c->text, &(uint16_t){QED_END_ROW}, 1);
        }
    }
}

static int by_falling_count(const void *left, const void *right)
{
    return (int)(*(candidate *const *)right)->groups - (int)(*(candidate *const *)left)->groups;
}

// Gives rows, until there are `most`, to the most frequent of what was counted.
static void choose(census *c, int most)
{
    g_ptr_array_sort(c->counted, by_falling_count);
    for (unsigned i = 0; i < c->counted->len && (int)c->rows->len < most; i++) {
        candidate *next = c->counted->pdata[i];
        if (next->groups < LEAST_GROUPS)
            break;
        next->row = (int)c->rows->len;
        g_ptr_array_add(c->rows, next);
    }
    g_ptr_array_set_size(c->counted, 0);
}

static GBytes *word_table(const census *c)
{
    const qed_key_table table = qed_key_table_new(c->rows->len + c->tag_keys->len);
    for (unsigned i = 0; i < c->tag_keys->len; i++)
        qed_key_table_put(table, g_array_index(c->tag_keys, uint64_t, i),
                          (uint16_t)(QED_LEARNED_CLASSES + i));
    for (unsigned row = QED_FIRST_WORD_ROW; row < c->rows->len; row++)
        qed_key_table_put(table, ((const candidate *)c->rows->pdata[row])->key, (uint16_t)row);
    return qed_key_table_bytes(table);
}

static GBytes *class_table(const census *c, unsigned groups)
{
    const unsigned rows = c->rows->len;
    uint16_t *classes = qed_learn_classes(c->text, (int)rows, QED_LEARNED_CLASSES);
    for (unsigned row = 0; row < rows; row++) {
        const candidate *word = c->rows->pdata[row];
        classes[row] = c->votes[row].class ? c->votes[row].class : classes[row];
        classes[row] |= word && word->groups * STOP_WORD_GROUPS >= groups ? QED_STOP_WORD : 0;
    }
    classes = g_renew(uint16_t, classes, rows + 1);
    classes[rows] = (uint16_t)(QED_LEARNED_CLASSES + c->tag_keys->len);
    return g_bytes_new_take(classes, sizeof *classes * (rows + 1));
}

void qed_learn_vocabulary(const GPtrArray *groups, int most_rows, GBytes *stored[QED_TABLES])
{
    g_autoptr(GHashTable) candidates = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GArray) tag_keys = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) text = g_array_new(false, false, sizeof(uint16_t));
    g_autofree vote *votes = g_new0(vote, QED_MOST_ROWS);
    census c = {candidates, tags, counted, rows, tag_keys, text, votes, 0};
    g_ptr_array_set_size(rows, QED_FIRST_WORD_ROW);

    visit_all(&c, groups, count_word);
    choose(&c, most_rows - most_rows / ENDING_SHARE);
    visit_all(&c, groups, count_rare_ending);
    choose(&c, most_rows);
    visit_all(&c, groups, write_down);
    stored[QED_WORD_TABLE] = word_table(&c);
    stored[QED_CLASS_TABLE] = class_table(&c, groups->len);
}
