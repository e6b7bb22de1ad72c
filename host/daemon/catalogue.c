#include "host/daemon/catalogue.h"

#include "host/base/io.h"
#include "host/hub/encoder_files.h"
#include "host/hub/hub.h"
#include "host/models/ceqe.h"
#include "host/models/file_digest.h"
#include "host/models/manifest.h"
#include "host/models/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Of European text, until the workers' answers tell better.
static const double FIRST_TOKENS_PER_COST = 0.3;

static char *keep_text(qed_arena *arena, const char *text)
{
    return memcpy(qed_arena_alloc(arena, strlen(text) + 1), text, strlen(text) + 1);
}

static Qed__File *hold_file(qed_served *served, const char *folder, const char *name,
                            GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *digest = qed_file_digest(path, error);
    if (!digest)
        return NULL;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        qed_fail_errno(error, "read", path);
        return NULL;
    }
    Qed__File *file = qed_arena_array(served->arena, Qed__File, 1);
    qed__file__init(file);
    file->name = keep_text(served->arena, name);
    file->sha256 = keep_text(served->arena, digest);
    file->size = lseek(descriptor, 0, SEEK_END);
    g_hash_table_insert(served->files, file->sha256, GINT_TO_POINTER(descriptor));
    return file;
}

static Qed__Bundle *hold_bundle(qed_served *served, const char *folder, char *const *names,
                                size_t count, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    Qed__Bundle *bundle = qed_arena_array(served->arena, Qed__Bundle, 1);
    qed__bundle__init(bundle);
    bundle->folder = keep_text(served->arena, absolute);
    bundle->files = qed_arena_array(served->arena, Qed__File *, count);
    for (; bundle->n_files < count; bundle->n_files++)
        if (!(bundle->files[bundle->n_files] =
                  hold_file(served, folder, names[bundle->n_files], error)))
            return NULL;
    return bundle;
}

static Qed__Bundle *hold_encoder(qed_served *served, const qed_encoder_pin *pin, GError **error)
{
    g_autofree char *folder = qed_hub_locate(pin->name, pin->revision, error);
    g_autoptr(GPtrArray) names = folder ? qed_hub_files(folder, error) : NULL;
    if (!names)
        return NULL;
    if (qed_hub_is_sharded(folder))
        g_ptr_array_add(names, g_strdup(QED_HUB_SHARD_INDEX));
    return hold_bundle(served, folder, (char **)names->pdata, names->len, error);
}

// Somewhat above what models/encoder.c asks of a device.
static qed_footprint encoder_footprint(const qed_config *config)
{
    const uint64_t width = config->width, inner = config->inner_width;
    return (qed_footprint){
        .layers = config->layers,
        .layer_weights = (4 * width + 2 * inner) * (width + width / 32),
        .fixed_bytes = sizeof(float) * width * width,
        .token_bytes = sizeof(float) * (12 * width + 2 * inner),
    };
}

// Its batches have up to twice as many rows as an encoder's have tokens. The two batches and the
// heads hold fewer than three states a row.
static bool measure_ceqe(const qed_member *member, qed_footprint *footprint, GError **error)
{
    enum { TOKENS = QED_LEAST_BATCH_TOKENS, ROWS = 2 * TOKENS, STATES = 3 };
    g_autoptr(qed_tables) tables = qed_tables_read(member->tensors, error);
    if (!tables)
        return false;
    const qed_ceqe_layout layout = qed_ceqe_lay_out(&member->design, tables);
    const size_t states = qed_padded_size(ROWS, STATES * layout.states.width);
    footprint->fixed_bytes = qed_ceqe_weights_size(&layout);
    footprint->token_bytes = (qed_ceqe_room_size(&layout, ROWS) + states) / TOKENS;
    return true;
}

static bool describe(qed_unit *unit, const qed_member *member, GError **error)
{
    qed_served *served = unit->served;
    unit->weights = hold_bundle(served, served->model->folder, &member->weights_file, 1, error);
    if (!unit->weights)
        return false;
    if (member->architecture != QED_BERING) // a chip's image runs on the host
        return member->architecture == QED_CHIP || measure_ceqe(member, &unit->footprint, error);
    g_autoptr(qed_pretrained) encoder = qed_member_open_encoder(member, error);
    if (!encoder)
        return false;
    unit->footprint = encoder_footprint(&encoder->config);
    unit->encoder = hold_encoder(served, &member->encoder, error);
    return unit->encoder != NULL;
}

static qed_unit *add_unit(qed_served *served)
{
    static unsigned last_number;
    qed_unit *unit = g_new(qed_unit, 1);
    *unit = (qed_unit){
        .served = served,
        .index = served->units->len,
        .number = g_atomic_int_add(&last_number, 1),
        .footprint.layers = 1,
        .queue = qed_queue_new(),
        .probe = qed_probe_new(),
        .tokens_per_cost = FIRST_TOKENS_PER_COST,
        .problem = g_strdup("no worker has joined yet"),
    };
    g_ptr_array_add(served->units, unit);
    return unit;
}

static bool take_known_answers(const qed_served *served, GError **error)
{
    g_autoptr(GPtrArray) answers = qed_read_known_answers(served->model, error);
    for (unsigned i = 0; answers && i < answers->len; i++)
        qed_probe_expect(((qed_unit *)served->units->pdata[i])->probe, answers->pdata[i]);
    return answers != NULL;
}

static void unit_free(void *old)
{
    qed_unit *unit = old;
    qed_queue_free(unit->queue);
    qed_probe_free(unit->probe);
    g_free(unit->problem);
    g_free(unit);
}

static void close_file(void *descriptor)
{
    close(GPOINTER_TO_INT(descriptor));
}

qed_served *qed_served_open(const char *argument, GError **error)
{
    g_autoptr(qed_served) served = g_new(qed_served, 1);
    *served = (qed_served){
        .argument = g_strdup(argument),
        .model = qed_model_open(argument, error),
        .units = g_ptr_array_new_with_free_func(unit_free),
        .arena = qed_arena_new(),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_file),
    };
    if (!served->model)
        return NULL;
    for (unsigned i = 0; i < served->model->members->len; i++)
        if (!describe(add_unit(served), served->model->members->pdata[i], error))
            return NULL;
    if (!take_known_answers(served, error))
        return NULL;
    g_autoptr(json_t) manifest = qed_manifest_of(served->model);
    served->manifest = json_dumps(manifest, JSON_COMPACT | JSON_SORT_KEYS);
    served->fingerprint = qed_model_fingerprint(served->model);
    return g_steal_pointer(&served);
}

void qed_served_free(qed_served *served)
{
    if (!served)
        return;
    g_free(served->argument);
    qed_model_free(served->model);
    g_free(served->manifest);
    g_free(served->fingerprint);
    g_ptr_array_unref(served->units);
    g_hash_table_unref(served->files);
    qed_arena_unref(served->arena);
    g_free(served);
}

GBytes *qed_served_read(const qed_served *served, const char *sha256, uint64_t offset)
{
    void *held = NULL;
    struct stat status;
    if (!g_hash_table_lookup_extended(served->files, sha256, NULL, &held) ||
        fstat(GPOINTER_TO_INT(held), &status) != 0 || offset >= (uint64_t)status.st_size)
        return NULL;
    const size_t size = MIN(status.st_size - offset, QED_CHUNK_BYTES);
    g_autofree void *data = g_malloc(size);
    return qed_read_at(GPOINTER_TO_INT(held), sha256, data, size, offset, NULL)
               ? g_bytes_new_take(g_steal_pointer(&data), size)
               : NULL;
}
