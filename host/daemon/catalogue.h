// One version of a model that the daemon serves. It holds its files open, so that workers can fetch
// them even after they have been replaced on disk.
#pragma once

#include "host/daemon/probe.h"
#include "host/daemon/queue.h"
#include "host/models/model.h"

typedef struct qed_served qed_served;

typedef struct {
    int layers;             // 1 if it cannot be cut
    uint64_t layer_weights; // numbers, whose size depends on the precision
    uint64_t fixed_bytes;
    uint64_t token_bytes; // for each token that a batch has room for
} qed_footprint;

// A member, as the unit of placing and queueing.
typedef struct {
    qed_served *served;
    unsigned index;
    unsigned number; // no other unit has had it
    qed_footprint footprint;
    Qed__Bundle *weights, *encoder; // the second may be NULL
    qed_queue *queue;
    qed_probe *probe;
    double tokens_per_cost;
    char *problem; // why the plan has no route for it; NULL if it has
    gint64 problem_since;
} qed_unit;

typedef enum {
    QED_COMING,  // is being loaded beside the current version
    QED_CURRENT, // takes the new requests
    QED_GOING,   // finishes its requests
    QED_GONE,    // waits for its routes to end
} qed_served_state;

struct qed_served {
    char *argument; // by which it was opened
    qed_model *model;
    char *manifest, *fingerprint;
    GPtrArray *units;
    qed_served_state state;
    bool has_precision;
    qed_precision precision;
    unsigned requests;
    bool broke_workers; // some were lost or taken out while they held it
    qed_arena *arena;
    GHashTable *files; // descriptors by SHA-256
};

qed_served *qed_served_open(const char *argument, GError **error);
void qed_served_free(qed_served *served);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_served, qed_served_free)

// Up to QED_CHUNK_BYTES of one of its files; NULL if it has no such file or offset.
GBytes *qed_served_read(const qed_served *served, const char *sha256, uint64_t offset);
