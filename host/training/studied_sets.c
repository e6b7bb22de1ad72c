#include "host/training/studied_sets.h"

#include "host/formats/lockstep.h"
#include "host/synth/held_out.h"

typedef struct {
    const qed_set_reading *reading;
    qed_study *study;
    qed_splitter *tokenised, *raw;
    const char *set;
    bool is_artificial, is_full;
    size_t pairs;
} student;

static void add(student *s, qed_text source, qed_text translation)
{
    s->is_full |= !qed_study_add(s->study, source, translation);
}

static void add_good(student *s, qed_text source, qed_splitter *splitter, const char *text)
{
    g_autoptr(qed_sentence) words = text ? qed_sentence_split(splitter, text) : NULL;
    if (words)
        add(s, source, (qed_text){.words = words});
}

// Where there is no post-edit, the MT stands in for it, with a blank for each BAD word.
static void add_good_words(student *s, qed_text source, const qed_sentence *mt,
                           const GByteArray *bad)
{
    g_autofree const char **words = g_new(const char *, mt->count);
    for (unsigned i = 0; i < mt->count; i++)
        words[i] = bad->data[i] ? " " : mt->words[i];
    g_autoptr(qed_sentence) good = qed_sentence_new(words, mt->count);
    add(s, source, (qed_text){.words = good});
}

static bool is_wanted(student *s, const char *set, const char *source)
{
    if (set != s->set)
        qed_study_begin_set(s->study);
    s->set = set;
    qed_report_progress(s->reading->observer, "studying", -1, (double)++s->pairs, "pairs");
    return !s->is_full && !qed_is_held_out(s->reading->dev_sources, source);
}

// Artificial errors would hide the habits of the user's MT.
static bool take_example(void *context, const char *set, qed_example *example,
                         G_GNUC_UNUSED GError **error)
{
    student *s = context;
    if (!is_wanted(s, set, example->src))
        return true;
    qed_sentence *const *tags =
        example->annotations ? example->annotations->pos : (qed_sentence *[QED_SIDES]){0};
    g_autoptr(qed_sentence) src = qed_sentence_split(s->tokenised, example->src);
    g_autoptr(qed_sentence) mt = qed_sentence_split(s->tokenised, example->mt);
    const qed_text source = {src, false, tags[QED_SOURCE_SIDE]};
    if (!s->is_artificial)
        add(s, source, (qed_text){mt, true, tags[QED_TARGET_SIDE]});
    add_good(s, source, s->tokenised, example->pe);
    add_good(s, source, s->raw, example->ref);
    if (!example->pe && example->tags[QED_MT_WORDS])
        add_good_words(s, source, mt, example->tags[QED_MT_WORDS]);
    return true;
}

static bool read_labelled(student *s, char *const *prefixes, bool is_artificial, GError **error)
{
    s->is_artificial = is_artificial;
    return !prefixes || qed_read_sets(s->reading, prefixes, QED_WMT_STUDY, take_example, s, error);
}

static bool read_parallel(student *s, const char *prefix, GError **error)
{
    g_autofree char *src_path = g_strconcat(prefix, ".src", NULL);
    g_autofree char *ref_path = g_strconcat(prefix, ".ref", NULL);
    g_autoptr(GPtrArray) files = qed_lockstep_open((const char *[]){src_path, ref_path}, QED_SIDES,
                                                   s->reading->encoding, error);
    qed_read read = files ? QED_READ_ROW : QED_READ_FAILED;
    for (qed_line lines[QED_SIDES];
         files && !s->is_full && (read = qed_lockstep_read(files, lines, error)) == QED_READ_ROW;) {
        if (!is_wanted(s, prefix, lines[QED_SOURCE_SIDE].text))
            continue;
        g_autoptr(qed_sentence) src = qed_sentence_split(s->raw, lines[QED_SOURCE_SIDE].text);
        add_good(s, (qed_text){.words = src}, s->raw, lines[QED_TARGET_SIDE].text);
    }
    return read != QED_READ_FAILED;
}

bool qed_study_sets(const qed_set_reading *reading, qed_studied_sets sets, qed_study *study,
                    GError **error)
{
    g_autoptr(qed_splitter) tokenised = qed_splitter_new(true, error);
    g_autoptr(qed_splitter) raw = tokenised ? qed_splitter_new(false, error) : NULL;
    student s = {reading, study, tokenised, raw, .set = NULL};
    bool done = raw && read_labelled(&s, sets.train, false, error);
    for (char *const *prefix = sets.parallel; done && prefix && *prefix; prefix++)
        done = read_parallel(&s, *prefix, error);
    done = done && read_labelled(&s, sets.artificial, true, error);
    if (done && s.is_full)
        qed_report_notice(reading->observer,
                          "the tables of words and phrases are made from the first %d words",
                          QED_MOST_STUDIED_WORDS);
    return done;
}
