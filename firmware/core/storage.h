// What a chip keeps in flash. The host makes the same bytes to set a new chip up. Both are
// little-endian.
#pragma once

#include "firmware/model/model.h"

#define QED_CLAIM_PURPOSE "qed chip image 1"

enum {
    QED_SLOTS = 2,
    QED_SLOT_BYTES = 384 * 1024,
    QED_DIGEST_BYTES = 64,
    QED_SIGNATURE_BYTES = 64,
    QED_OWNER_KEY_BYTES = 32,
    QED_ERASED = 0xFF,
};

// What the owner signs. The generation keeps an old update from being played again.
typedef struct {
    char purpose[sizeof QED_CLAIM_PURPOSE - 1];
    uint32_t generation, size;
    uint8_t digest[QED_DIGEST_BYTES]; // SHA-512 of the image
} qed_claim;

typedef struct {
    qed_claim claim;
    uint8_t signature[QED_SIGNATURE_BYTES]; // Ed25519
} qed_seal;

// The seal is written last. A slot that is half erased or half written fails its checks.
typedef struct {
    uint8_t image[QED_CHIP_MAX_IMAGE_BYTES];
    qed_seal seal;
    uint8_t unused[QED_SLOT_BYTES - QED_CHIP_MAX_IMAGE_BYTES - sizeof(qed_seal)];
} qed_slot;

typedef struct {
    qed_slot slots[QED_SLOTS];
    uint8_t owner[QED_OWNER_KEY_BYTES]; // the public key, which the firmware never writes
} qed_chip_storage;
