// Asks a chip, one request at a time, and asks again what a restart of the chip has lost.
#pragma once

#include "host/base/observer.h"
#include "host/net/messages.h"
#include "host/serial/chip_status.h"
#include "host/serial/owner.h"

typedef struct qed_chip_client qed_chip_client;

// `patience` is the seconds that an answer may take.
qed_chip_client *qed_chip_client_new(const char *path, double patience, GError **error);
void qed_chip_client_free(qed_chip_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_chip_client, qed_chip_client_free)

#define QED_TO_CHIP_TYPE qed__to_chip__descriptor
#define QED_TO_CHIP(CASE, field, value) ((Qed__ToChip)QED_ENVELOPE(TO_CHIP, CASE, field, (value)))

// The reply lasts until the next call. A refusal is an error of QED_REFUSAL, after which the client
// can go on.
const Qed__FromChip *qed_chip_client_ask(qed_chip_client *client, Qed__ToChip request,
                                         Qed__FromChip__BodyCase expected, GError **error);

json_t *qed_chip_client_status(qed_chip_client *client, GError **error);

// Signs and sends the image, and gives the chip's status once it is in use.
json_t *qed_chip_client_update(qed_chip_client *client, const qed_owner *owner, GBytes *image,
                               const qed_observer *observer, GError **error);
