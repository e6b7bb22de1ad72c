#include "host/models/windows.h"

#include <string.h>

enum { PART_SRC = -1, PART_MT = -2, PART_UNKNOWN = -3 };

static int32_t parse_part(const char *word)
{
    return strcmp(word, "<s>") == 0    ? QED_TOKEN_START
           : strcmp(word, "</s>") == 0 ? QED_TOKEN_END
           : strcmp(word, "SRC") == 0  ? PART_SRC
           : strcmp(word, "MT") == 0   ? PART_MT
                                       : PART_UNKNOWN;
}

bool qed_template_parse(const char *text, qed_template *parsed, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", G_N_ELEMENTS(parsed->parts) / 2);
    int sources = 0, translations = 0, unknown = 0;
    for (parsed->count = 0; words[parsed->count]; parsed->count++) {
        const int32_t part = parsed->parts[parsed->count] = parse_part(words[parsed->count]);
        sources += part == PART_SRC;
        translations += part == PART_MT;
        unknown += part == PART_UNKNOWN;
    }
    if (sources != 1 || translations != 1 || unknown > 0 || !strstr(text, "MT </s>"))
        return qed_fail(error, QED_ERROR_MODEL, "the template '%s' is not like '%s'", text,
                        QED_DEFAULT_TEMPLATE);
    return true;
}

qed_window *qed_window_new(void)
{
    qed_window *window = g_new0(qed_window, 1);
    window->ids = g_array_new(false, false, sizeof(int32_t));
    window->readouts = g_array_new(false, false, sizeof(qed_readout));
    window->details = g_byte_array_new();
    return window;
}

void qed_window_free(qed_window *window)
{
    g_array_unref(window->ids);
    g_array_unref(window->readouts);
    g_byte_array_unref(window->details);
    g_free(window);
}

qed_pieces qed_pieces_new(uint32_t words)
{
    return (qed_pieces){.ids = g_array_new(false, false, sizeof(int32_t)),
                        .starts = g_new0(uint32_t, words + 1)};
}

void qed_pieces_end_word(qed_pieces *pieces)
{
    if (pieces->ids->len == pieces->starts[pieces->words])
        g_array_append_vals(pieces->ids, &(int32_t){QED_TOKEN_UNKNOWN}, 1);
    pieces->starts[++pieces->words] = pieces->ids->len;
}

void qed_pieces_clear(qed_pieces *pieces)
{
    g_array_unref(pieces->ids);
    g_free(pieces->starts);
}

// Word by word, so that no piece spans two words, and raw text looks like tokenised text.
static qed_pieces encode(const qed_tokenizer *tokenizer, qed_side side)
{
    qed_pieces made = qed_pieces_new(side.words->len);
    for (uint32_t i = 0; i < side.words->len; i++) {
        const qed_word *word = &g_array_index(side.words, qed_word, i);
        qed_tokenizer_encode(tokenizer, side.text + word->byte_start,
                             word->byte_end - word->byte_start, made.ids);
        qed_pieces_end_word(&made);
    }
    return made;
}

// One side of the pair, while it is being cut.
typedef struct {
    const GArray *ids;
    const uint32_t *starts;
    uint32_t words, next_word;
    uint32_t room; // pieces that a window takes
    bool is_mt;
} pieces;

// Shares a window by the sides' lengths, but does not starve a short side.
static void share_room(uint32_t room, pieces *src, pieces *mt)
{
    const uint64_t total = (uint64_t)src->ids->len + mt->ids->len;
    src->room = src->ids->len;
    mt->room = mt->ids->len;
    if (total <= room)
        return;
    const uint32_t fair = (uint32_t)(room * (uint64_t)src->ids->len / total);
    src->room = MIN(src->ids->len, CLAMP(fair, room / 4, room - room / 4));
    mt->room = MIN(mt->ids->len, room - src->room);
    src->room = MIN(src->ids->len, room - mt->room);
}

// A window answers for about two thirds of what it holds. The rest is context.
static uint32_t windows_needed(const pieces *side)
{
    return side->ids->len <= side->room ? 1 : (3 * side->ids->len - 1) / (2 * side->room) + 1;
}

static void add_readout(qed_window *window, qed_readout readout)
{
    g_array_append_val(window->readouts, readout);
}

// Appends the `number`th of `count` stretches of a side.
static void add_stretch(qed_window *window, pieces *side, uint64_t number, uint64_t count)
{
    const uint32_t length = side->ids->len, base = window->ids->len;
    const uint32_t core_begin = (uint32_t)(length * number / count);
    const uint32_t core_end = (uint32_t)(length * (number + 1) / count);
    const uint32_t margin = (side->room - (core_end - core_begin)) / 2;
    const uint32_t begin = MIN(core_begin - MIN(margin, core_begin), length - side->room);
    const uint32_t end = begin + side->room;
    if (side->room > 0)
        g_array_append_vals(window->ids, &g_array_index(side->ids, int32_t, begin), side->room);

    for (; side->next_word < side->words && side->starts[side->next_word] < core_end;
         side->next_word++) {
        const uint32_t word = side->next_word, start = side->starts[word];
        const uint32_t first = base + start - begin,
                       size = MIN(side->starts[word + 1], end) - start;
        add_readout(window,
                    (qed_readout){side->is_mt ? QED_MT_WORDS : QED_SRC_WORDS, word, first, size});
        if (side->is_mt)
            add_readout(window, (qed_readout){QED_GAPS, word, first, 1});
    }
    if (side->is_mt && number + 1 == count)
        add_readout(window, (qed_readout){QED_GAPS, side->words, window->ids->len, 1});
}

GPtrArray *qed_cut_windows(const qed_windowing *windowing, qed_pieces src, qed_pieces mt)
{
    const qed_template *template = &windowing->template;
    pieces src_pieces = {src.ids, src.starts, src.words, .is_mt = false};
    pieces mt_pieces = {mt.ids, mt.starts, mt.words, .is_mt = true};
    share_room((uint32_t)(windowing->max_length - (template->count - 2)), &src_pieces, &mt_pieces);
    const uint32_t count = MAX(windows_needed(&src_pieces), windows_needed(&mt_pieces));

    GPtrArray *windows = g_ptr_array_new_full(count, (GDestroyNotify)qed_window_free);
    for (uint32_t number = 0; number < count; number++) {
        qed_window *window = qed_window_new();
        for (const int32_t *part = template->parts; part < template->parts + template->count;
             part++)
            if (*part >= 0)
                g_array_append_vals(window->ids, part, 1);
            else
                add_stretch(window, *part == PART_SRC ? &src_pieces : &mt_pieces, number, count);
        g_ptr_array_add(windows, window);
    }
    return windows;
}

GPtrArray *qed_piece_windows(const qed_windowing *windowing, qed_pair pair)
{
    g_auto(qed_pieces) src_pieces = encode(windowing->tokenizer, pair.src);
    g_auto(qed_pieces) mt_pieces = encode(windowing->tokenizer, pair.mt);
    return qed_cut_windows(windowing, src_pieces, mt_pieces);
}

float qed_readout_logit(const qed_readout *readout, const float *logits)
{
    float sum = 0;
    for (size_t token = readout->first; token < readout->first + readout->count; token++)
        sum += logits[token * QED_TAG_KINDS + readout->kind];
    return sum / (float)readout->count;
}
