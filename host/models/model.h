// A model: a manifest, and the weights of each of its members. docs/models.md has the format.
#pragma once

#include "device/ops/backend.h"
#include "host/models/batch.h"
#include "host/models/ceqe_design.h"
#include "host/models/weights.h"

#define QED_DEFAULT_MODEL "qed-base"
#define QED_OFFLINE_MODEL "qed-tiny" // the default where nothing has been pulled
#define QED_DEFAULT_ENCODER "FacebookAI/xlm-roberta-base"

// What a member can supply: the three kinds of tag, and this.
enum { QED_HTER = QED_TAG_KINDS, QED_OUTPUTS };
extern const char *const qed_output_names[QED_OUTPUTS];
extern const char *const qed_pooling_names[QED_POOLINGS];

// A chip's image is exported from a CEQE model; those before it can be trained.
typedef enum { QED_BERING, QED_CEQE, QED_CHIP, QED_ARCHITECTURES } qed_architecture;
extern const char *const qed_architecture_names[QED_ARCHITECTURES];

typedef struct {
    qed_architecture architecture;
    bool supplies[QED_OUTPUTS];
    qed_encoder_pin encoder; // only Bering has these three
    char *template;
    GArray *layer_mix;      // of float: the weight of the embeddings' output, then of each layer's
    qed_ceqe_design design; // and only CEQE this
    qed_pooling pooling;
    float thresholds[QED_TAG_KINDS]; // BAD from this probability on
    char *weights_file, *weights_sha256;
    qed_tensors *tensors; // NULL until the model is opened
    GBytes *image;        // in their place, for QED_CHIP
} qed_member;

bool qed_member_open_weights(qed_member *member, const char *path, GError **error);

// Gives a new member all that describes the other's network, but no weights.
void qed_member_copy_shape(qed_member *member, const qed_member *other);

// Opens the member's encoder, and checks that the member fits it.
qed_pretrained *qed_member_open_encoder(const qed_member *member, GError **error);
qed_windowing qed_member_windowing(const qed_member *member, const qed_pretrained *encoder);

// The windows of a pair, for any architecture.
GPtrArray *qed_make_windows(const qed_windowing *windowing, qed_pair pair);

// How far a precision's results are from those of f32.
typedef struct {
    size_t pairs; // that were compared; 0 if it was not measured
    double hter_difference, tag_agreement, metric_drop;
} qed_fidelity;

bool qed_within_budget(const qed_fidelity *fidelity);

typedef struct {
    char *name, *folder;
    GPtrArray *pairs;   // of char *, such as "en-de": the languages it was trained on, if known
    GPtrArray *members; // of qed_member
    qed_fidelity fidelity[QED_PRECISIONS];
} qed_model;

qed_model *qed_model_new(const char *name);
qed_member *qed_model_add_member(qed_model *model);
void qed_model_free(qed_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_model, qed_model_free)

static inline qed_member *qed_first_member(const qed_model *model)
{
    return model->members->pdata[0];
}

bool qed_model_supplies(const qed_model *model, int output);

// The fastest precision on the device that keeps the model within the fidelity budget.
qed_precision qed_model_precision(const qed_model *model, const qed_device_info *device,
                                  qed_gemm gemm);

// What a member computes in when it is asked for `precision`: a chip's image has only one.
static inline qed_precision qed_member_precision(const qed_member *member, qed_precision precision)
{
    return member->architecture == QED_CHIP ? QED_INT8 : precision;
}

// Reads a language pair as people write it ("EN_de", "en-US:de-DE") as "en-de"; NULL if it is none.
char *qed_parse_pair(const char *text, GError **error);
