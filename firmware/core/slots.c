#include "firmware/core/slots.h"

#include <sodium/crypto_hash_sha512.h>
#include <sodium/crypto_sign_ed25519.h>
#include <string.h>

#define NOT_BEGUN "no update is under way; the chip may have restarted"
#define NOT_WRITTEN "the flash did not take what was written"

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0;
}

// Flash that was never set up is ones, and the RAM that stands in for it zeros.
static bool has_owner(void)
{
    const uint8_t *key = qed_board_storage()->owner;
    return !is_filled_with(key, QED_OWNER_KEY_BYTES, QED_ERASED) &&
           !is_filled_with(key, QED_OWNER_KEY_BYTES, 0);
}

static const char *check_seal(const qed_seal *seal)
{
    const qed_claim *claim = &seal->claim;
    if (!has_owner())
        return "the chip has no owner's key; 'qed chip provision' gives it one";
    if (claim->size > QED_CHIP_MAX_IMAGE_BYTES)
        return "the image is larger than a slot";
    if (crypto_sign_ed25519_verify_detached(seal->signature, (const uint8_t *)claim, sizeof *claim,
                                            qed_board_storage()->owner) != 0)
        return "the image is not signed with this chip's owner's key";
    return NULL;
}

static bool has_digest(const qed_slot *slot, const qed_claim *claim)
{
    uint8_t digest[crypto_hash_sha512_BYTES];
    crypto_hash_sha512(digest, slot->image, claim->size);
    qed_board_feed_watchdog();
    return memcmp(digest, claim->digest, sizeof digest) == 0;
}

static const char *try_image(const qed_slot *slot, const qed_claim *claim, qed_scratch scratch,
                             qed_chip_model *model)
{
    if (!has_digest(slot, claim))
        return "the image is not the one that was signed";
    qed_chip_status status = qed_chip_open(model, slot->image, claim->size);
    if (status == QED_CHIP_OK)
        status = qed_chip_self_test(model, scratch.work, scratch.result);
    return status == QED_CHIP_OK ? NULL : qed_chip_status_text(status);
}

void qed_slots_start(qed_slot_pair *slots, qed_scratch scratch)
{
    const qed_slot *both = qed_board_storage()->slots;
    const size_t newer = both[1].seal.claim.generation > both[0].seal.claim.generation;
    *slots = (qed_slot_pair){0};
    for (size_t i = 0; i < QED_SLOTS && !slots->active; i++) {
        const qed_slot *slot = &both[newer ^ i];
        if (check_seal(&slot->seal))
            continue;
        if (try_image(slot, &slot->seal.claim, scratch, &slots->model))
            slots->rollbacks++;
        else
            slots->active = slot;
    }
}

uint32_t qed_slots_generation(const qed_slot_pair *slots)
{
    return slots->active ? slots->active->seal.claim.generation : 0;
}

static const qed_slot *spare(const qed_slot_pair *slots)
{
    const qed_slot *both = qed_board_storage()->slots;
    return &both[slots->active == &both[0]];
}

static bool program(const void *place, const void *bytes, size_t size)
{
    qed_board_program(place, bytes, size);
    return memcmp(place, bytes, size) == 0;
}

const char *qed_slots_begin(qed_slot_pair *slots, const qed_UpdateBegin *begin)
{
    qed_seal seal = {.claim = {QED_CLAIM_PURPOSE, begin->generation, begin->size, {0}}};
    if (begin->digest.size != QED_DIGEST_BYTES || begin->signature.size != QED_SIGNATURE_BYTES)
        return "the image is not signed";
    memcpy(seal.claim.digest, begin->digest.bytes, QED_DIGEST_BYTES);
    memcpy(seal.signature, begin->signature.bytes, QED_SIGNATURE_BYTES);
    const char *fault = check_seal(&seal);
    if (fault)
        return fault;
    if (begin->generation <= qed_slots_generation(slots))
        return "the update is no newer than the model in use";
    qed_board_erase(spare(slots));
    slots->coming = seal;
    slots->received = 0;
    return NULL;
}

const char *qed_slots_add(qed_slot_pair *slots, const qed_UpdatePiece *piece)
{
    const qed_claim *claim = &slots->coming.claim;
    const qed_slice data = piece->data;
    if (claim->generation == 0)
        return NOT_BEGUN;
    if (piece->offset <= slots->received && data.size == slots->received - piece->offset)
        return NULL;
    if (piece->offset != slots->received || data.size > claim->size - slots->received)
        return "the piece is out of order, or beyond the image's end";
    if (!program(spare(slots)->image + piece->offset, data.bytes, data.size))
        return NOT_WRITTEN;
    slots->received += data.size;
    return NULL;
}

const char *qed_slots_end(qed_slot_pair *slots, const qed_UpdateEnd *end, qed_scratch scratch)
{
    const qed_seal seal = slots->coming;
    if (slots->active && end->generation == qed_slots_generation(slots))
        return NULL;
    if (end->generation == 0 || end->generation != seal.claim.generation)
        return NOT_BEGUN;
    if (slots->received != seal.claim.size)
        return "a part of the image is missing";
    slots->coming = (qed_seal){0};
    const qed_slot *slot = spare(slots);
    qed_chip_model model;
    const char *fault = try_image(slot, &seal.claim, scratch, &model);
    if (!fault && !program(&slot->seal, &seal, sizeof seal))
        fault = NOT_WRITTEN;
    if (fault) {
        slots->rollbacks++;
        return fault;
    }
    slots->active = slot;
    slots->model = model;
    slots->updates++;
    return NULL;
}
