#include "host/serial/owner.h"

#include "host/net/keys.h"

#include <openssl/pem.h>
#include <openssl/sha.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN && SHA512_DIGEST_LENGTH == QED_DIGEST_BYTES);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

struct qed_owner {
    EVP_PKEY *key;
    uint8_t public[QED_OWNER_KEY_BYTES];
};

bool qed_make_owner_key(const char *path, GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    g_autoptr(BIO) text = BIO_new(BIO_s_secmem());
    char *pem = NULL;
    if (!key || !PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL) ||
        BIO_write(text, "", 1) != 1 || BIO_get_mem_data(text, &pem) <= 0)
        return qed_fail(error, QED_ERROR_SYSTEM, "OpenSSL cannot make an Ed25519 key");
    return qed_write_secret_file(path, pem, error);
}

qed_owner *qed_owner_read(const char *path, GError **error)
{
    g_autofree char *pem = qed_read_secret_file(path, error);
    if (!pem)
        return NULL;
    g_autoptr(BIO) text = BIO_new_mem_buf(pem, -1);
    g_autoptr(qed_owner) owner = g_new0(qed_owner, 1);
    size_t size = sizeof owner->public;
    owner->key = PEM_read_bio_PrivateKey(text, NULL, NULL, ""); // never asks for a passphrase
    if (owner->key && EVP_PKEY_is_a(owner->key, "ED25519") &&
        EVP_PKEY_get_raw_public_key(owner->key, owner->public, &size))
        return g_steal_pointer(&owner);
    qed_fail(error, QED_ERROR_INPUT, "%s is not a key from 'qed keygen --chip'", path);
    return NULL;
}

void qed_owner_free(qed_owner *owner)
{
    if (owner)
        EVP_PKEY_free(owner->key);
    g_free(owner);
}

bool qed_owner_seal(const qed_owner *owner, GBytes *image, uint32_t generation, qed_seal *seal,
                    GError **error)
{
    const size_t size = g_bytes_get_size(image);
    if (size > QED_CHIP_MAX_IMAGE_BYTES)
        return qed_fail(error, QED_ERROR_MODEL, "the image has %zu bytes, and a slot holds %d",
                        size, QED_CHIP_MAX_IMAGE_BYTES);
    seal->claim = (qed_claim){QED_CLAIM_PURPOSE, generation, (uint32_t)size, {0}};
    g_autoptr(EVP_MD_CTX) signer = EVP_MD_CTX_new();
    size_t length = sizeof seal->signature;
    return (SHA512(g_bytes_get_data(image, NULL), size, seal->claim.digest) &&
            EVP_DigestSignInit(signer, NULL, NULL, NULL, owner->key) == 1 &&
            EVP_DigestSign(signer, seal->signature, &length, (const uint8_t *)&seal->claim,
                           sizeof seal->claim) == 1) ||
           qed_fail(error, QED_ERROR_SYSTEM, "OpenSSL cannot sign with Ed25519");
}

qed_chip_storage *qed_owner_provision(const qed_owner *owner, GBytes *image, GError **error)
{
    g_autofree qed_chip_storage *storage =
        memset(g_new(qed_chip_storage, 1), QED_ERASED, sizeof *storage);
    qed_slot *first = &storage->slots[0];
    if (!qed_owner_seal(owner, image, 1, &first->seal, error))
        return NULL;
    memcpy(first->image, g_bytes_get_data(image, NULL), g_bytes_get_size(image));
    memcpy(storage->owner, owner->public, sizeof storage->owner);
    return g_steal_pointer(&storage);
}
