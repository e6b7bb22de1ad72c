#include "host/synth/failures.h"

#include "host/synth/clauses.h"
#include "host/synth/held_out.h"
#include "host/synth/names.h"
#include "host/synth/numbers.h"

#include <stdlib.h>
#include <string.h>

// Returns the new MT, or NULL if the pair does not lend itself to it.
typedef qed_sentence *failure_maker(const qed_failure_stock *stock, qed_triplet *triplet);

static bool says_the_same(const char *first, const char *second)
{
    g_autofree char *first_key = qed_sentence_key(first);
    g_autofree char *second_key = qed_sentence_key(second);
    return strcmp(first_key, second_key) == 0;
}

static qed_sentence *copy_source(G_GNUC_UNUSED const qed_failure_stock *stock, qed_triplet *triplet)
{
    if (says_the_same(triplet->text[QED_TRIPLET_SRC], triplet->text[QED_TRIPLET_PE]))
        return NULL;
    return qed_sentence_new(triplet->src->words, triplet->src->count);
}

// Takes the nearest in length of a few, so that length alone does not give the failure away.
static qed_sentence *take_unrelated(const qed_failure_stock *stock, qed_triplet *triplet)
{
    enum { DRAWS = 8 };
    const qed_sentence *best = NULL;
    int least_gap = G_MAXINT;
    for (int draw = 0; draw < DRAWS; draw++) {
        const qed_triplet *other =
            stock->block->pdata[g_rand_int_range(stock->random, 0, (int)stock->block->len)];
        const int gap = abs((int)other->pe->count - (int)triplet->pe->count);
        if (gap < least_gap &&
            !says_the_same(other->text[QED_TRIPLET_SRC], triplet->text[QED_TRIPLET_SRC]) &&
            !says_the_same(other->text[QED_TRIPLET_PE], triplet->text[QED_TRIPLET_PE])) {
            best = other->pe;
            least_gap = gap;
        }
    }
    return best ? qed_sentence_new(best->words, best->count) : NULL;
}

static qed_sentence *drop_clause(const qed_failure_stock *stock, qed_triplet *triplet)
{
    return qed_drop_clause(triplet->pe, stock->random);
}

static qed_sentence *change_number(const qed_failure_stock *stock, qed_triplet *triplet)
{
    return qed_change_number(triplet, stock->random);
}

static qed_sentence *change_name(const qed_failure_stock *stock, qed_triplet *triplet)
{
    return qed_change_name(stock->names, triplet, stock->random);
}

static const struct {
    const char *name;
    failure_maker *make;
} failures[QED_FAILURE_KINDS] = {
    [QED_FAILURE_NAME] = {"name", change_name},
    [QED_FAILURE_NUMBER] = {"number", change_number},
    [QED_FAILURE_DROP] = {"drop", drop_clause},
    [QED_FAILURE_UNRELATED] = {"unrelated", take_unrelated},
    [QED_FAILURE_COPY] = {"copy", copy_source},
};

const char *qed_failure_name(qed_failure_kind kind)
{
    return failures[kind].name;
}

bool qed_parse_failure_kinds(const char *names, unsigned *kinds, GError **error)
{
    g_auto(GStrv) list = g_strsplit(names, ",", -1);
    *kinds = 0;
    for (char **name = list; *name; name++) {
        int kind = 0;
        while (kind < QED_FAILURE_KINDS && strcmp(*name, failures[kind].name) != 0)
            kind++;
        if (kind == QED_FAILURE_KINDS)
            return qed_fail(error, QED_ERROR_USAGE,
                            "unknown kind of failure '%s'; the kinds are copy, unrelated, drop, "
                            "number and name",
                            *name);
        *kinds |= 1U << kind;
    }
    return *kinds || qed_fail(error, QED_ERROR_USAGE, "the list of kinds of failure is empty");
}

static int find_rarest(unsigned kinds, const size_t *made)
{
    int rarest = g_bit_nth_lsf(kinds, -1);
    for (int kind = rarest; kind < QED_FAILURE_KINDS; kind++)
        if (kinds & 1U << kind && made[kind] < made[rarest])
            rarest = kind;
    return rarest;
}

// Few pairs have a number or a name, so an even draw would leave those kinds far behind.
bool qed_make_failure(const qed_failure_stock *stock, unsigned kinds, qed_triplet *triplet,
                      size_t made[QED_FAILURE_KINDS])
{
    while (kinds) {
        const int kind = find_rarest(kinds, made);
        qed_sentence *mt = failures[kind].make(stock, triplet);
        if (mt) {
            g_free(triplet->mt);
            triplet->mt = mt;
            made[kind]++;
            return true;
        }
        kinds &= ~(1U << kind);
    }
    return false;
}
