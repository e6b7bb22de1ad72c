// A chip image: an int8 CEQE with its tables, run in place from flash. Freestanding: no heap, no
// libm and no state of its own, and the same bits on every processor. docs/chip-models.md has more.
//
// Build every file of this folder with -ffp-contract=off.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QED_CHIP_MAX_IMAGE_BYTES = 380 * 1024,
    QED_CHIP_IMAGE_ALIGNMENT = 4,
    QED_CHIP_MAX_TEXT_BYTES = 1024, // of each side
    QED_CHIP_MAX_WORDS = 96,        // of each side
    QED_CHIP_NAME_BYTES = 32,       // with the NUL
    QED_CHIP_WORK_BYTES = 72 * 1024,
};

typedef enum {
    QED_CHIP_OK,
    QED_CHIP_NOT_AN_IMAGE,
    QED_CHIP_WRONG_VERSION,
    QED_CHIP_DAMAGED,
    QED_CHIP_SELF_TEST_FAILED,
    QED_CHIP_INVALID_TEXT, // not UTF-8, or with a NUL
    QED_CHIP_TOO_LONG,     // the host can score it
} qed_chip_status;

// A short phrase, such as "the image is damaged".
const char *qed_chip_status_text(qed_chip_status status);

// An opened image. It points into the image's bytes, which must outlast it.
typedef struct {
    const struct qed_image *image;
    const char *name;  // such as "qed-micro"
    const char *langs; // such as "en-de"; empty if unknown
    uint32_t size, checksum;
} qed_chip_model;

// Scratch memory for one call at a time. Nothing in it lasts from one call to the next.
typedef struct {
    _Alignas(16) unsigned char bytes[QED_CHIP_WORK_BYTES];
} qed_chip_work;

typedef struct {
    const char *bytes; // needs no NUL at its end
    size_t size;
} qed_chip_text;

typedef struct {
    qed_chip_text src, mt;
    bool pretokenized; // take blank-separated words as they stand
} qed_chip_pair;

// Half-open ranges of the text as it was given.
typedef struct {
    uint16_t byte_start, byte_end;
    uint16_t start, end; // in code points
} qed_chip_word;

typedef struct {
    float p_bad;
    bool bad;
} qed_chip_verdict;

// The bits of Flag in proto/scoring.proto.
enum {
    QED_CHIP_EMPTY_SRC = 1 << 0,
    QED_CHIP_EMPTY_MT = 1 << 1,
    QED_CHIP_COPIED = 1 << 2,
    QED_CHIP_UNTRAINED_PAIR = 1 << 4, // it has letters of a script that the image does not know
};

// About 4 KiB. Only the entries that the counts cover are set.
typedef struct {
    float hter;
    float confidence; // from 0 to 1; 0 for characters that the image does not describe
    uint32_t flags;
    uint16_t src_count, mt_count; // of words; there is one more gap than MT words
    qed_chip_word src_words[QED_CHIP_MAX_WORDS], mt_words[QED_CHIP_MAX_WORDS];
    qed_chip_verdict src[QED_CHIP_MAX_WORDS], mt[QED_CHIP_MAX_WORDS], gaps[QED_CHIP_MAX_WORDS + 1];
} qed_chip_result;

// Checks all of an image, after which no call reads outside it. `size` may be more than the
// image's own, such as that of its slot.
qed_chip_status qed_chip_open(qed_chip_model *model, const void *bytes, size_t size);

// Scores the pair that the image holds, into `scratch`, and compares every bit of the result with
// what the host got when it made the image.
qed_chip_status qed_chip_self_test(const qed_chip_model *model, qed_chip_work *work,
                                   qed_chip_result *scratch);

qed_chip_status qed_chip_score(const qed_chip_model *model, const qed_chip_pair *pair,
                               qed_chip_work *work, qed_chip_result *result);

// The rule for offloading: a result whose confidence is below a threshold goes to the host. Both
// functions read it from what was measured when the image was made. At any target above 0, a
// confidence of 0 is below it.

// Offloads about that share of the segments: none at 0, all at 1.
float qed_chip_threshold_for_share(const qed_chip_model *model, float share);

// Offloads the least at which the HTERs of chip and host together reach that Pearson correlation;
// everything, if it is out of reach.
float qed_chip_threshold_for_accuracy(const qed_chip_model *model, float pearson);
