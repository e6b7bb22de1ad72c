#include "host/models/ceqe_routes.h"

#include "host/models/ceqe_windows.h"

enum { SLOTS = 3 }; // a word, and its neighbour on each side

qed_routes qed_routes_new(const qed_ceqe_layout *layout)
{
    const int words = layout->design.embedding, pos = layout->design.pos_embedding;
    const int last = layout->tensors[2 * (size_t)QED_FEED_6].rows.padded;
    return (qed_routes){
        layout,
        {
            [QED_EMBED] = qed_gather_new(words, words),
            [QED_TO_CONTEXT] = qed_gather_new(words, words),
            [QED_POS_TO_JOINED] = qed_gather_new(pos, pos),
            [QED_FEATURES_TO_JOINED] = qed_gather_new(QED_FEATURES, layout->states.width),
            [QED_HIDDEN_TO_STATES] = qed_gather_new(layout->states.hidden_width, last),
            [QED_SOURCE_TO_STATES] = qed_gather_new(words, words),
        },
        g_array_new(false, false, sizeof(qed_span)),
        g_array_new(false, false, sizeof(int32_t)),
    };
}

void qed_routes_clear(qed_routes *routes)
{
    for (int i = 0; i < QED_ROUTES; i++)
        qed_gather_clear(&routes->gathers[i]);
    g_clear_pointer(&routes->spans, g_array_unref);
    g_clear_pointer(&routes->origins, g_array_unref);
}

// One window, with its links as a list for each row.
typedef struct {
    const qed_ceqe_layout *layout;
    qed_gather *gathers;
    qed_ceqe_input input;
    int first, first_mt; // in the batch, and among the MT's rows
    int *starts, *partners;
} place;

static void list_partners(const place *p)
{
    const qed_link *links = p->input.links;
    for (int i = 0; i < p->input.link_count; i++) {
        p->starts[links[i].src]++;
        p->starts[links[i].target]++;
    }
    for (int row = 1; row <= p->input.rows; row++)
        p->starts[row] += p->starts[row - 1];
    for (int i = p->input.link_count - 1; i >= 0; i--) {
        p->partners[--p->starts[links[i].src]] = (int)links[i].target;
        p->partners[--p->starts[links[i].target]] = (int)links[i].src;
    }
}

static float share_of_partner(const place *p, int row)
{
    return 1 / (float)(p->starts[row + 1] - p->starts[row]);
}

static void embed(const place *p, int row)
{
    const qed_ceqe_design *design = &p->layout->design;
    const qed_word_input *word = &p->input.words[row];
    qed_gather *gather = &p->gathers[QED_EMBED];
    qed_gather_begin(gather, (size_t)(p->first + row) * design->embedding);
    qed_gather_add(gather, word->row, 1);
    for (int i = 0; design->affix_rows > 0 && word->row != QED_END_ROW && i < QED_AFFIXES; i++)
        qed_gather_add(gather, p->layout->word_rows + (int)(word->affixes[i] % design->affix_rows),
                       1);
}

static void route_context(const place *p, int row)
{
    const qed_ceqe_layout *l = p->layout;
    qed_gather *gather = &p->gathers[QED_TO_CONTEXT];
    const size_t to =
        (size_t)(p->first_mt + row) * (l->design.filters ? l->context_width : l->joined.width);
    for (int slot = 0, step = -1; slot < SLOTS; slot++, step++) {
        qed_gather_begin(gather, to + (size_t)slot * gather->width);
        if (row + step >= 0 && row + step < p->input.mt_rows)
            qed_gather_add(gather, p->first + row + step, 1);
        qed_gather_begin(gather, to + (size_t)(SLOTS + slot) * gather->width);
        for (int i = p->starts[row]; i < p->starts[row + 1]; i++)
            if (p->partners[i] + step >= p->input.mt_rows && p->partners[i] + step < p->input.rows)
                qed_gather_add(gather, p->first + p->partners[i] + step, share_of_partner(p, row));
    }
}

static void route_joined(const place *p, int row)
{
    const qed_ceqe_layout *l = p->layout;
    const size_t to = (size_t)(p->first_mt + row) * l->joined.width;
    if (l->design.own_features) {
        qed_gather_begin(&p->gathers[QED_FEATURES_TO_JOINED], to + l->joined.features);
        qed_gather_add(&p->gathers[QED_FEATURES_TO_JOINED], p->first + row, 1);
    }
    qed_gather *pos = &p->gathers[QED_POS_TO_JOINED];
    if (pos->width == 0)
        return;
    qed_gather_begin(pos, to + l->joined.pos);
    qed_gather_add(pos, p->input.words[row].class, 1);
    qed_gather_begin(pos, to + l->joined.pos + pos->width);
    for (int i = p->starts[row]; i < p->starts[row + 1]; i++)
        qed_gather_add(pos, p->input.words[p->partners[i]].class, share_of_partner(p, row));
}

// A source word without a link takes the state of the MT's end, which has seen all of it.
static void route_states(const place *p, int row)
{
    const qed_ceqe_layout *l = p->layout;
    const size_t to = (size_t)(p->first + row) * l->states.width;
    const bool is_source = row >= p->input.mt_rows;
    qed_gather *hidden = &p->gathers[QED_HIDDEN_TO_STATES];
    qed_gather_begin(hidden, to + l->states.hidden);
    if (!is_source || p->starts[row] == p->starts[row + 1])
        qed_gather_add(hidden, p->first_mt + MIN(row, p->input.mt_rows - 1), 1);
    if (!is_source)
        return;
    for (int i = p->starts[row]; i < p->starts[row + 1]; i++)
        qed_gather_add(hidden, p->first_mt + p->partners[i], share_of_partner(p, row));
    qed_gather_begin(&p->gathers[QED_SOURCE_TO_STATES], to + l->states.embedding);
    qed_gather_add(&p->gathers[QED_SOURCE_TO_STATES], p->first + row, 1);
}

static void plan_window(place p, const float scales[restrict QED_FEATURES], float *restrict states)
{
    g_autofree int *starts = p.starts = g_new0(int, p.input.rows + 1);
    g_autofree int *partners = p.partners = g_new0(int, 2 * (size_t)p.input.link_count + 1);
    list_partners(&p);
    for (int row = 0; row < p.input.rows; row++, states += p.layout->states.width) {
        const uint8_t *restrict features = p.input.words[row].features;
        for (int i = 0; i < QED_FEATURES; i++)
            states[i] = scales[i] * (float)features[i];
        embed(&p, row);
        route_states(&p, row);
    }
    for (int row = 0; row < p.input.mt_rows; row++) {
        route_context(&p, row);
        route_joined(&p, row);
    }
}

void qed_routes_plan(qed_routes *routes, qed_batch *batch, const GPtrArray *windows)
{
    const qed_ceqe_design *design = &routes->layout->design;
    float scales[QED_FEATURES];
    for (int i = 0; i < QED_FEATURES; i++)
        scales[i] =
            (float)(i < QED_BASELINE_FEATURES ? design->baseline_features : design->own_features) /
            QED_FEATURE_ONE;
    for (int i = 0; i < QED_ROUTES; i++)
        qed_gather_reset(&routes->gathers[i]);
    g_array_set_size(routes->spans, 0);
    g_array_set_size(routes->origins, 0);
    for (int i = 0; i < batch->count; i++) {
        const place p = {routes->layout,
                         routes->gathers,
                         qed_ceqe_input_of(windows->pdata[i]),
                         g_array_index(batch->starts, int32_t, i),
                         (int)routes->origins->len,
                         NULL,
                         NULL};
        plan_window(p, scales, batch->inputs + (size_t)p.first * batch->width);
        g_array_append_vals(routes->spans, &(qed_span){p.first_mt, p.first_mt + p.input.mt_rows},
                            1);
        for (int32_t row = p.first; row < p.first + p.input.mt_rows; row++)
            g_array_append_val(routes->origins, row);
    }
}
