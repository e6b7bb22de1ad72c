#include "firmware/model/image.h"

#include "firmware/model/maths.h"

_Static_assert(sizeof(qed_image) == 1124 && sizeof(qed_character) == 4 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "an image is read in place");

static bool fits(uint32_t value, uint32_t least, uint32_t most, uint32_t step)
{
    return value >= least && value <= most && value % step == 0;
}

bool qed_image_has_valid_sizes(const qed_image *image)
{
    enum { MOST = QED_CHIP_MAX_IMAGE_BYTES * 64 }; // too small for any sum to overflow
    return fits(image->embedding, QED_BLOCK_INPUTS, QED_CHIP_MAX_EMBEDDING, QED_BLOCK_INPUTS) &&
           fits(image->pos_embedding, 0, QED_CHIP_MAX_EMBEDDING, QED_BLOCK_INPUTS) &&
           fits(image->filters, QED_BLOCK_INPUTS, QED_CHIP_MAX_FILTERS, QED_BLOCK_INPUTS) &&
           fits(image->units, 8, QED_CHIP_MAX_UNITS, 4) &&
           fits(image->word_rows, QED_FIRST_WORD_ROW, QED_MOST_ROWS, 1) &&
           fits(image->classes, 1, QED_MOST_CLASSES, 1) && image->page_count <= QED_MOST_PAGES &&
           image->affix_rows <= MOST && image->word_slots <= MOST &&
           image->dictionary_slots <= MOST && image->ngram_slots <= MOST;
}

// An address as a number, since it may run past an image that is damaged.
typedef uintptr_t cursor;

static void *take(cursor *at, size_t count, size_t size)
{
    void *taken = (void *)*at;
    *at += (count * size + QED_CHIP_IMAGE_ALIGNMENT - 1) & ~(size_t)(QED_CHIP_IMAGE_ALIGNMENT - 1);
    return taken;
}

static const float *take_floats(cursor *at, int count)
{
    return take(at, (size_t)count, sizeof(float));
}

static qed_key_table take_table(cursor *at, uint32_t slots)
{
    return (qed_key_table){take(at, slots, sizeof(uint32_t)), slots};
}

static qed_chip_embeddings take_embeddings(cursor *at, uint32_t rows, uint32_t width)
{
    qed_chip_embeddings made = {.rows = width > 0 ? (int)rows : 0, .width = (int)width};
    made.codes = take(at, (size_t)made.rows, width);
    made.steps = take(at, (size_t)made.rows, sizeof *made.steps);
    made.unit = take_floats(at, 1);
    return made;
}

static qed_chip_layer take_layer(cursor *at, int outputs, int inputs)
{
    qed_chip_layer made = {.outputs = qed_pad(outputs, QED_BLOCK_OUTPUTS),
                           .inputs = qed_pad(inputs, QED_BLOCK_INPUTS)};
    made.codes = take(at, (size_t)made.outputs, (size_t)made.inputs);
    made.scales = take_floats(at, made.outputs);
    made.biases = take_floats(at, made.outputs);
    return made;
}

static void take_stage(cursor *at, int units, int inputs, qed_chip_stage *stage)
{
    stage->units = units;
    stage->feeds[0] = take_layer(at, 2 * units, inputs);
    stage->feeds[1] = take_layer(at, 2 * units, 2 * units);
    for (int direction = 0; direction < QED_CHIP_DIRECTIONS; direction++) {
        stage->gates[direction] = take_layer(at, QED_CHIP_GATES * units, 2 * units);
        stage->recurrent[direction] = take_layer(at, QED_CHIP_GATES * units, units);
    }
    stage->gains = take_floats(at, QED_CHIP_DIRECTIONS * units);
    stage->biases = take_floats(at, QED_CHIP_DIRECTIONS * units);
}

static void take_tables(cursor *at, const qed_image *image, qed_image_parts *parts)
{
    parts->characters = take(at, image->page_count, sizeof(qed_character[QED_PAGE_CHARACTERS]));
    parts->entries.words = take_table(at, image->word_slots);
    parts->entries.row_classes = take(at, image->word_rows, sizeof(uint16_t));
    parts->entries.rows = (int)image->word_rows;
    parts->entries.classes = (int)image->classes;
    parts->dictionary.table = take_table(at, image->dictionary_slots);
    parts->dictionary.probabilities = take_floats(at, QED_PROBABILITY_CODES);
    parts->dictionary.exp = qed_chip_exp;
    parts->ngrams = take_table(at, image->ngram_slots);
}

static void take_network(cursor *at, const qed_image *image, qed_image_parts *parts)
{
    const int units = (int)image->units, filters = (int)image->filters;
    parts->words = take_embeddings(at, image->word_rows + image->affix_rows, image->embedding);
    parts->pos = take_embeddings(at, image->classes, image->pos_embedding);
    for (int reach = 0; reach < QED_CHIP_WIDTHS; reach++)
        parts->convolutions[reach] =
            take_layer(at, filters, (2 * reach + 1) * QED_CHIP_SLOTS * parts->words.width);
    parts->features = take_layer(at, 2 * units, QED_FEATURES);
    take_stage(at, units, QED_CHIP_WIDTHS * filters + QED_SIDES * parts->pos.width,
               &parts->stages[0]);
    take_stage(at, units / 2, 2 * units, &parts->stages[1]);
    parts->tops[0] = take_layer(at, units / 2, units);
    parts->tops[1] = take_layer(at, units / 4, units / 2);

    parts->state_width = QED_STATE_EMBEDDING + parts->words.width;
    for (int tag = 0; tag < QED_CHIP_TAGS; tag++)
        parts->tags[tag] = take_floats(at, parts->state_width + 1);
    parts->pooled = take_layer(at, QED_CHIP_HEAD_UNITS, parts->state_width);
    parts->hter = take_floats(at, QED_CHIP_HEAD_UNITS + 1);
}

size_t qed_image_lay_out(const qed_image *image, qed_image_parts *parts)
{
    cursor at = (cursor)(image + 1);
    parts->header = image;
    take_tables(&at, image, parts);
    take_network(&at, image, parts);
    return at - (cursor)image;
}

uint32_t qed_image_checksum(const qed_image *image)
{
    const uint8_t *bytes = (const uint8_t *)image;
    uint64_t sum = 0;
    for (size_t at = offsetof(qed_image, size); at < image->size; at += sizeof(uint32_t)) {
        uint32_t word;
        __builtin_memcpy(&word, bytes + at, sizeof word);
        sum = qed_key_add(sum, word);
    }
    return (uint32_t)sum;
}

static bool ends_within(const char *text, size_t size)
{
    return text[size - 1] == '\0';
}

// Only what serves as an index matters here: no value of a weight or a slot can lead a read astray.
static bool is_sound(const qed_image *image)
{
    qed_image_parts parts;
    if (!qed_image_has_valid_sizes(image) || qed_image_lay_out(image, &parts) != image->size ||
        qed_image_checksum(image) != image->checksum)
        return false;
    for (int page = 0; page < QED_PAGES; page++)
        if (image->pages[page] > image->page_count)
            return false;
    return qed_entries_are_sound(&parts.entries) && ends_within(image->name, sizeof image->name) &&
           ends_within(image->langs, sizeof image->langs) &&
           ends_within(image->test_texts[QED_SOURCE_SIDE], QED_TEST_TEXT_BYTES) &&
           ends_within(image->test_texts[QED_TARGET_SIDE], QED_TEST_TEXT_BYTES);
}

static bool has_magic(const qed_image *image)
{
    for (size_t i = 0; i < sizeof image->magic; i++)
        if (image->magic[i] != QED_IMAGE_MAGIC[i])
            return false;
    return true;
}

qed_chip_status qed_chip_open(qed_chip_model *model, const void *bytes, size_t size)
{
    if (size < sizeof(qed_image) || (uintptr_t)bytes % QED_CHIP_IMAGE_ALIGNMENT != 0)
        return QED_CHIP_NOT_AN_IMAGE;
    const qed_image *image = bytes;
    if (!has_magic(image))
        return QED_CHIP_NOT_AN_IMAGE;
    if (image->version != QED_IMAGE_VERSION)
        return QED_CHIP_WRONG_VERSION;
    if (image->size > QED_MIN(size, QED_CHIP_MAX_IMAGE_BYTES) || !is_sound(image))
        return QED_CHIP_DAMAGED;
    *model = (qed_chip_model){image, image->name, image->langs, image->size, image->checksum};
    return QED_CHIP_OK;
}
