#include "host/features/classes.h"

#include <math.h>
#include <stdbool.h>

enum { ROUNDS = 4, TABULATED = 1 << 16 };

// A neighbour is a word on the left, or `words` plus a word on the right.
typedef struct {
    uint32_t neighbour, count;
} meeting;

typedef struct {
    int classes;
    GArray **meetings;  // of each word
    uint32_t *together; // [neighbour][class]
    uint32_t *sizes;    // the meetings of each class
    float *x_log_x;
} clustering;

static GArray **find_meetings(const GArray *text, int words)
{
    GArray **meetings = g_new(GArray *, words);
    for (int word = 0; word < words; word++)
        meetings[word] = g_array_new(false, false, sizeof(meeting));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); // of a bigram in its two lists
    for (unsigned i = 1; i < text->len; i++) {
        const uint32_t left = g_array_index(text, uint16_t, i - 1);
        const uint32_t right = g_array_index(text, uint16_t, i);
        void *bigram = GUINT_TO_POINTER(left << 16 | right), *found = NULL;
        if (!g_hash_table_lookup_extended(places, bigram, NULL, &found)) {
            const size_t in_right =
                g_array_append_vals(meetings[right], &(meeting){left, 0}, 1)->len;
            const size_t in_left =
                g_array_append_vals(meetings[left], &(meeting){words + right, 0}, 1)->len;
            found = GSIZE_TO_POINTER((in_left - 1) << 32 | (in_right - 1));
            g_hash_table_insert(places, bigram, found);
        }
        g_array_index(meetings[left], meeting, GPOINTER_TO_SIZE(found) >> 32).count++;
        g_array_index(meetings[right], meeting, (uint32_t)GPOINTER_TO_SIZE(found)).count++;
    }
    return meetings;
}

// How x log x grows from `count` on.
static double growth(const clustering *c, uint32_t count, uint32_t more)
{
    const double sum = (double)count + more;
    return sum < TABULATED ? c->x_log_x[count + more] - c->x_log_x[count]
                           : sum * log(sum) - count * log(MAX(count, 1));
}

static void move(clustering *c, int word, int cluster, bool in)
{
    for (unsigned i = 0; i < c->meetings[word]->len; i++) {
        const meeting met = g_array_index(c->meetings[word], meeting, i);
        c->together[(size_t)met.neighbour * c->classes + cluster] += in ? met.count : -met.count;
        c->sizes[cluster] += in ? met.count : -met.count;
    }
}

// Where a word that is in no class makes the text likeliest.
static int best_class(const clustering *c, int word, double *gains)
{
    uint32_t total = 0;
    for (int cluster = 0; cluster < c->classes; cluster++)
        gains[cluster] = 0;
    for (unsigned i = 0; i < c->meetings[word]->len; i++) {
        const meeting met = g_array_index(c->meetings[word], meeting, i);
        const uint32_t *together = c->together + (size_t)met.neighbour * c->classes;
        for (int cluster = 0; cluster < c->classes; cluster++)
            gains[cluster] += growth(c, together[cluster], met.count);
        total += met.count;
    }
    int best = 0;
    for (int cluster = 0; cluster < c->classes; cluster++) {
        gains[cluster] -= growth(c, c->sizes[cluster], total);
        best = gains[cluster] > gains[best] ? cluster : best;
    }
    return best;
}

uint16_t *qed_learn_classes(const GArray *text, int words, int classes)
{
    g_autofree uint32_t *together = g_new0(uint32_t, 2 * (size_t)words * classes);
    g_autofree uint32_t *sizes = g_new0(uint32_t, classes);
    g_autofree float *x_log_x = g_new0(float, TABULATED);
    g_autofree double *gains = g_new0(double, classes);
    g_autofree GArray **meetings = find_meetings(text, words);
    for (int x = 1; x < TABULATED; x++)
        x_log_x[x] = (float)(x * log(x));
    clustering c = {classes, meetings, together, sizes, x_log_x};

    // In the first round the most frequent words found the classes, and the others join them.
    uint16_t *class_of = g_new(uint16_t, words);
    for (int round = 0; round < ROUNDS; round++)
        for (int word = 0; word < words; word++) {
            if (round > 0)
                move(&c, word, class_of[word], false);
            class_of[word] =
                (uint16_t)(round == 0 && word < classes ? word : best_class(&c, word, gains));
            move(&c, word, class_of[word], true);
        }
    for (int word = 0; word < words; word++)
        g_array_unref(meetings[word]);
    return class_of;
}
