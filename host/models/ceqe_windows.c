#include "host/models/ceqe_windows.h"

#include "firmware/model/model.h"
#include "host/text/familiarity.h"

// While a pair is cut, a row's id says which word it is: the source's count down from -1.
enum { FIRST_MT_ID = QED_TOKEN_END + 1 };

qed_windowing qed_ceqe_windowing(const qed_tables *tables, const qed_study *study)
{
    qed_windowing windowing = {.tables = tables, .study = study, .max_length = QED_CEQE_MAX_ROWS};
    qed_template_parse("MT </s> SRC", &windowing.template, NULL);
    return windowing;
}

static qed_pieces number_words(uint32_t count, int32_t first, int32_t step)
{
    qed_pieces made = qed_pieces_new(count);
    g_array_set_size(made.ids, count);
    for (made.words = 0; made.words < count; made.words++) {
        g_array_index(made.ids, int32_t, made.words) = first + step * (int32_t)made.words;
        made.starts[made.words + 1] = made.words + 1;
    }
    return made;
}

static GPtrArray *cut(const qed_windowing *windowing, qed_pair pair)
{
    g_auto(qed_pieces) src_ids = number_words(pair.src.words->len, -1, -1);
    g_auto(qed_pieces) mt_ids = number_words(pair.mt.words->len, FIRST_MT_ID, 1);
    return qed_cut_windows(windowing, src_ids, mt_ids);
}

static int count_mt_rows(const qed_window *window)
{
    int rows = 1;
    while (g_array_index(window->ids, int32_t, rows - 1) != QED_TOKEN_END)
        rows++;
    return rows;
}

static void append(qed_window *window, const void *data, size_t size)
{
    g_byte_array_append(window->details, data, (guint)size);
}

// The first of the links, which are ordered by source, that is not of an earlier word.
static unsigned first_link_from(const GArray *links, uint32_t src)
{
    unsigned low = 0, high = links->len;
    while (low < high) {
        const unsigned middle = (low + high) / 2;
        if (g_array_index(links, qed_link, middle).src < src)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void fill(qed_window *window, const qed_description *pair, unsigned all_mt_words)
{
    const int32_t *ids = &g_array_index(window->ids, int32_t, 0);
    const uint32_t mt_words = count_mt_rows(window) - 1,
                   src_words = window->ids->len - mt_words - 1;
    const uint32_t first_mt = ids[0] - FIRST_MT_ID, first_src = -1 - ids[mt_words + 1];
    append(window, pair->words[QED_TARGET_SIDE] + first_mt, sizeof(qed_word_input) * mt_words);
    append(window, pair->words[QED_TARGET_SIDE] + all_mt_words, sizeof(qed_word_input));
    append(window, pair->words[QED_SOURCE_SIDE] + first_src, sizeof(qed_word_input) * src_words);
    for (unsigned i = first_link_from(pair->links, first_src); i < pair->links->len; i++) {
        const qed_link link = g_array_index(pair->links, qed_link, i);
        if (link.src - first_src >= src_words)
            break;
        if (link.target - first_mt < mt_words)
            append(window, &(qed_link){link.src - first_src + mt_words + 1, link.target - first_mt},
                   sizeof link);
    }
}

static qed_sentence *sentence_of(qed_side side)
{
    g_autoptr(qed_sentence) as_given = qed_sentence_of(side.text, side.words);
    return qed_sentence_compose(as_given);
}

// A study learns its languages from composed text.
static bool is_foreign(GBytes *languages, qed_side side)
{
    g_autofree char *composed = qed_compose(side.text);
    return qed_is_foreign(languages, composed ? composed : side.text);
}

GPtrArray *qed_ceqe_windows(const qed_windowing *windowing, qed_pair pair)
{
    const qed_tables *tables = windowing->tables;
    g_autoptr(qed_sentence) src = sentence_of(pair.src);
    g_autoptr(qed_sentence) mt = sentence_of(pair.mt);
    g_auto(qed_description) description =
        windowing->study
            ? qed_study_describe(windowing->study, src, mt, pair.annotations)
            : qed_describe(tables, qed_stored_memory(tables), src, mt, pair.annotations);
    const bool foreign = is_foreign(tables->stored[QED_SRC_LANGUAGES], pair.src) ||
                         is_foreign(tables->stored[QED_MT_LANGUAGES], pair.mt);
    GPtrArray *windows = cut(windowing, pair);
    for (unsigned i = 0; i < windows->len; i++) {
        fill(windows->pdata[i], &description, mt->count);
        ((qed_window *)windows->pdata[i])->foreign = foreign;
    }
    return windows;
}

static void append_word(qed_window *window, qed_side side, int32_t index)
{
    const qed_word *word = &g_array_index(side.words, qed_word, index);
    append(window, side.text + word->byte_start, word->byte_end - word->byte_start);
}

// A window that is cut may go mostly to one side, so it is no longer than a side may be.
GPtrArray *qed_chip_windows(const qed_windowing *windowing, qed_pair pair)
{
    const bool fits = MAX(pair.src.words->len, pair.mt.words->len) <= QED_CHIP_MAX_WORDS;
    qed_windowing sized = *windowing;
    sized.max_length = (fits ? QED_SIDES : 1) * QED_CHIP_MAX_WORDS + 1;
    GPtrArray *windows = cut(&sized, pair);
    for (unsigned i = 0; i < windows->len; i++) {
        qed_window *window = windows->pdata[i];
        for (unsigned row = 0; row < window->ids->len; row++) {
            const int32_t id = g_array_index(window->ids, int32_t, row);
            if (id != QED_TOKEN_END)
                append_word(window, id < 0 ? pair.src : pair.mt,
                            id < 0 ? -1 - id : id - FIRST_MT_ID);
            append(window, "", 1);
        }
    }
    return windows;
}

qed_ceqe_input qed_ceqe_input_of(const qed_window *window)
{
    const qed_word_input *words = (const qed_word_input *)window->details->data;
    const size_t rows = window->ids->len;
    return (qed_ceqe_input){
        words, (int)rows, count_mt_rows(window), (const qed_link *)(words + rows),
        (int)((window->details->len - sizeof *words * rows) / sizeof(qed_link))};
}
