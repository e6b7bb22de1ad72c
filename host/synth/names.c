#include "host/synth/names.h"

#include "host/align/links.h"
#include "host/synth/anchor.h"

#include <string.h>

enum { LONGEST_NAME = 4 }; // in words; Chinese spells a foreign name in several

typedef struct {
    const char *const *words;
    unsigned count;
} spelling;

struct qed_names {
    GHashTable *in_src, *in_pe; // the capitalised words that are names
    GArray *spellings;          // of all names in the post-edits
};

static bool is_capitalised(const char *word)
{
    return g_unichar_isupper(g_utf8_get_char(word)) &&
           g_unichar_islower(g_utf8_get_char(g_utf8_next_char(word)));
}

static bool is_caseless(const char *word)
{
    return g_unichar_type(g_utf8_get_char(word)) == G_UNICODE_OTHER_LETTER;
}

static gboolean is_also_lower_case(void *word, G_GNUC_UNUSED void *value, void *all_words)
{
    g_autofree char *lower = g_utf8_strdown(word, -1);
    return g_hash_table_contains(all_words, lower);
}

// A name has its capital in the middle of a sentence, and is never written without it.
static GHashTable *find_capitalised(const GPtrArray *block, bool in_source)
{
    GHashTable *found = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) all_words = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < block->len; row++) {
        const qed_triplet *triplet = block->pdata[row];
        const qed_sentence *side = in_source ? triplet->src : triplet->pe;
        for (unsigned i = 0; i < side->count; i++) {
            g_hash_table_add(all_words, (char *)side->words[i]);
            if (i > 0 && is_capitalised(side->words[i]) &&
                g_unichar_isalnum(g_utf8_get_char(side->words[i - 1])))
                g_hash_table_add(found, (char *)side->words[i]);
        }
    }
    g_hash_table_foreach_remove(found, is_also_lower_case, all_words);
    return found;
}

// German nouns have capitals too, so a side that can tell must agree with the other.
static bool is_name(const qed_names *names, const qed_triplet *triplet, qed_anchor anchor)
{
    const char *source = triplet->src->words[anchor.src];
    const bool named_in_source = g_hash_table_contains(names->in_src, source);
    for (unsigned i = anchor.start; i < anchor.end; i++) {
        const char *word = triplet->pe->words[i];
        const bool named = g_hash_table_contains(names->in_pe, word);
        if (named_in_source ? !named && !is_caseless(word) : !named || !is_caseless(source))
            return false;
    }
    return true;
}

// Gives each source word the span of its links, and returns how many links each has. Each word of
// the post-edit counts its links in `claims`.
static unsigned *span_links(const qed_triplet *triplet, qed_anchor *spans, unsigned *claims)
{
    unsigned *counts = g_new0(unsigned, triplet->src->count);
    for (guint i = 0; i < triplet->links->len; i++) {
        const qed_link link = g_array_index(triplet->links, qed_link, i);
        qed_anchor *span = &spans[link.src];
        span->src = link.src;
        span->start = counts[link.src]++ ? MIN(span->start, link.target) : link.target;
        span->end = MAX(span->end, link.target + 1);
        claims[link.target]++;
    }
    return counts;
}

// A name's links are trusted if they make one short run that no other word has a part in.
static GArray *find_names(const qed_names *names, const qed_triplet *triplet)
{
    g_autofree qed_anchor *spans = g_new0(qed_anchor, triplet->src->count);
    g_autofree unsigned *claims = g_new0(unsigned, triplet->pe->count);
    g_autofree unsigned *counts = span_links(triplet, spans, claims);
    GArray *anchors = g_array_new(false, false, sizeof(qed_anchor));
    for (unsigned i = 0; i < triplet->src->count; i++) {
        const unsigned length = spans[i].end - spans[i].start;
        bool trusted = length > 0 && length <= LONGEST_NAME && length == counts[i];
        for (unsigned j = spans[i].start; trusted && j < spans[i].end; j++)
            trusted = claims[j] == 1;
        if (trusted && is_name(names, triplet, spans[i]))
            g_array_append_val(anchors, spans[i]);
    }
    return anchors;
}

static spelling spell(const qed_triplet *triplet, qed_anchor anchor)
{
    return (spelling){triplet->pe->words + anchor.start, anchor.end - anchor.start};
}

qed_names *qed_names_new(const GPtrArray *block)
{
    qed_names *names = g_new(qed_names, 1);
    *names = (qed_names){find_capitalised(block, true), find_capitalised(block, false),
                         g_array_new(false, false, sizeof(spelling))};
    for (guint row = 0; row < block->len; row++) {
        g_autoptr(GArray) anchors = find_names(names, block->pdata[row]);
        for (guint i = 0; i < anchors->len; i++) {
            const spelling name = spell(block->pdata[row], g_array_index(anchors, qed_anchor, i));
            g_array_append_val(names->spellings, name);
        }
    }
    return names;
}

void qed_names_free(qed_names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->in_src);
    g_hash_table_unref(names->in_pe);
    g_array_unref(names->spellings);
    g_free(names);
}

// A name that holds the old one, or is part of it, might be a form of it. A word that the sentence
// already has would draw the tags to itself.
static bool is_new_to(const qed_sentence *sentence, qed_anchor old, spelling name)
{
    for (unsigned i = 0; i < name.count; i++) {
        for (unsigned j = 0; j < sentence->count; j++) {
            const char *word = sentence->words[j];
            const bool replaced = j >= old.start && j < old.end;
            if (replaced ? strstr(word, name.words[i]) || strstr(name.words[i], word)
                         : strcmp(word, name.words[i]) == 0)
                return false;
        }
    }
    return true;
}

qed_sentence *qed_change_name(const qed_names *names, qed_triplet *triplet, GRand *random)
{
    enum { DRAWS = 16 };
    g_autoptr(GArray) anchors = find_names(names, triplet);
    for (int draw = 0; anchors->len > 0 && draw < DRAWS; draw++) {
        const qed_anchor old =
            g_array_index(anchors, qed_anchor, g_rand_int_range(random, 0, (int)anchors->len));
        const spelling name = g_array_index(
            names->spellings, spelling, g_rand_int_range(random, 0, (int)names->spellings->len));
        if (is_new_to(triplet->pe, old, name))
            return qed_replace_anchor(triplet, old, name.words, name.count);
    }
    return NULL;
}
