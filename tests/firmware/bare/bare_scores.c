// Scores lines of "SRC<tab>MT" with the image in the first slot. For each it prints the status, the
// result's digest and the instructions, and at the end the most bytes of stack. A first line of
// "raw" or "pretokenized" says how to read them.
#include "firmware/model/self_test.h"
#include "tests/firmware/bare/bare.h"

#include <string.h>

enum { LINE_BYTES = 4 * QED_CHIP_MAX_TEXT_BYTES };

static qed_chip_work work;
static qed_chip_result result;

// Each read stops the emulator, so it pays to ask for much.
static int next_byte(void)
{
    static unsigned char buffer[1024];
    static size_t at, size;
    if (at == size) {
        size = bare_read(buffer, sizeof buffer);
        at = 0;
    }
    return at < size ? buffer[at++] : -1;
}

static bool read_line(qed_chip_text *text)
{
    static char line[LINE_BYTES];
    *text = (qed_chip_text){line, 0};
    int byte;
    while ((byte = next_byte()) >= 0 && byte != '\n')
        if (text->size < sizeof line)
            line[text->size++] = (char)byte;
    return byte >= 0;
}

static void print_row(uint64_t first, uint64_t second, uint64_t third)
{
    bare_print_number(first);
    bare_print(" ");
    bare_print_number(second);
    bare_print(" ");
    bare_print_number(third);
    bare_print("\n");
}

static void score_line(const qed_chip_model *model, qed_chip_text line, bool pretokenized)
{
    const char *end = line.bytes + line.size, *tab = memchr(line.bytes, '\t', line.size);
    const char *mt = tab ? tab + 1 : end;
    const qed_chip_pair pair = {{line.bytes, (size_t)((tab ? tab : end) - line.bytes)},
                                {mt, (size_t)(end - mt)},
                                pretokenized};
    const uint64_t start = bare_instructions();
    const qed_chip_status status = qed_chip_score(model, &pair, &work, &result);
    const uint64_t spent = bare_instructions() - start;
    print_row(status, status == QED_CHIP_OK ? qed_chip_digest(&result) : 0, spent);
}

int bare_main(void)
{
    qed_chip_model model;
    qed_chip_status status = qed_chip_open(&model, qed_slots, QED_CHIP_MAX_IMAGE_BYTES);
    if (status == QED_CHIP_OK)
        status = qed_chip_self_test(&model, &work, &result);
    qed_chip_text line;
    if (status != QED_CHIP_OK || !read_line(&line)) {
        bare_print(qed_chip_status_text(status));
        return 1;
    }
    const bool pretokenized = line.bytes[0] == 'p';
    while (read_line(&line))
        score_line(&model, line, pretokenized);
    bare_print_number(qed_stack_used());
    return 0;
}
