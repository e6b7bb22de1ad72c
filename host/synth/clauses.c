#include "host/synth/clauses.h"

#include <string.h>
#include <unicode/uchar.h>

enum { SHORTEST_CLAUSE = 2, SHORTEST_REST = 2 };
static const double CLAUSE_SHARE = 0.7; // MT also breaks off where there is no comma

typedef struct {
    unsigned start, end;
} span;

// Not so the period of an abbreviation.
static bool ends_clause(const char *word)
{
    const gunichar last = g_utf8_get_char(g_utf8_prev_char(word + strlen(word)));
    return u_hasBinaryProperty((UChar32)last, UCHAR_TERMINAL_PUNCTUATION) &&
           (last != '.' || word[0] == '.');
}

// The sentence's own last mark stays.
static unsigned count_droppable(const qed_sentence *sentence)
{
    const char *last = sentence->words[sentence->count - 1];
    return sentence->count - (ends_clause(last) && g_unichar_ispunct(g_utf8_get_char(last)));
}

// A clause takes the mark after it along, and the last one the mark before it.
static GArray *find_clauses(const qed_sentence *sentence, unsigned count)
{
    GArray *clauses = g_array_new(false, false, sizeof(span));
    for (unsigned start = 0, end = 1; end <= count; end++) {
        if (end < count && !ends_clause(sentence->words[end - 1]))
            continue;
        const span clause = {end == count && start > 0 ? start - 1 : start, end};
        const unsigned length = clause.end - clause.start;
        if (length > SHORTEST_CLAUSE && count - length >= SHORTEST_REST)
            g_array_append_val(clauses, clause);
        start = end;
    }
    return clauses;
}

// Every other run is the end of the sentence.
static span choose_run(unsigned count, GRand *random)
{
    const int shortest = MAX(SHORTEST_CLAUSE, (int)count / 3);
    const int length = g_rand_int_range(random, shortest, 2 * (int)count / 3 + 1);
    const int latest = (int)count - length;
    const int start = g_rand_boolean(random) ? latest : g_rand_int_range(random, 0, latest);
    return (span){start, start + length};
}

qed_sentence *qed_drop_clause(const qed_sentence *sentence, GRand *random)
{
    const unsigned count = sentence->count ? count_droppable(sentence) : 0;
    if (count < SHORTEST_CLAUSE + SHORTEST_REST)
        return NULL;
    g_autoptr(GArray) clauses = find_clauses(sentence, count);
    const span dropped =
        clauses->len > 0 && g_rand_double(random) < CLAUSE_SHARE
            ? g_array_index(clauses, span, g_rand_int_range(random, 0, (int)clauses->len))
            : choose_run(count, random);
    return qed_sentence_splice(sentence, dropped.start, dropped.end, NULL, 0);
}
