// One request at a time, from its bytes to those of its reply: scored here or by the host, a step
// of an update, or refused.
#pragma once

#include "firmware/core/host_line.h"
#include "firmware/core/limits.h"
#include "firmware/core/slots.h"

enum { QED_REPLY_BYTES = 56 * 1024, QED_SPARE_BYTES = 16 * 1024 };

typedef struct {
    qed_slot_pair slots;
    qed_host_line host;
    const qed_link_end *client; // for its counts
    qed_ChipCounts counts;

    uint8_t request[QED_CHIP_MAX_REQUEST_BYTES];
    uint32_t id;
    qed_chip_result result;
    const char *obstacle; // why there is no result, or NULL
    // The model has done its work by the time that there is a reply.
    union {
        qed_chip_work work;
        struct {
            uint8_t reply[QED_REPLY_BYTES];
            char spare[QED_SPARE_BYTES]; // for whoever delivers the reply
        };
    };
    size_t reply_size; // 0 until it is ready
} qed_service;

// `service` must be zeros.
void qed_service_start(qed_service *service, const qed_link_end *client);
// Tends the host's line, which may complete a reply.
void qed_service_step(qed_service *service, uint32_t now);

// Takes on what is in `request`. `size` may be more than fitted there.
void qed_service_take(qed_service *service, size_t size);
// Forgets the request and its reply.
void qed_service_clear(qed_service *service);
