#include "host/worker/fetch.h"

#include "host/base/atomic_file.h"
#include "host/base/digest.h"
#include "host/base/home.h"
#include "host/hub/hub.h"
#include "host/models/file_digest.h"
#include "host/models/manifest.h"

#include <string.h>
#include <sys/stat.h>

enum { CHUNKS_AHEAD = 4, POLL_MS = 100, PATIENCE_POLLS = 600 };

typedef struct {
    qed_assignment *assignment;
    const qed_daemon_address *daemon;
    const qed_observer *observer;
} fetcher;

static bool has_file(const char *folder, const Qed__File *file)
{
    g_autofree char *path = g_build_filename(folder, file->name, NULL);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size != file->size)
        return false;
    g_autofree char *digest = qed_file_digest(path, NULL);
    return g_strcmp0(digest, file->sha256) == 0;
}

static bool has_bundle(const char *folder, const Qed__Bundle *bundle)
{
    for (size_t i = 0; folder && i < bundle->n_files; i++)
        if (!has_file(folder, bundle->files[i]))
            return false;
    return folder != NULL;
}

static void ask_chunk(qed_uplink *link, const Qed__File *file, uint64_t offset)
{
    Qed__Fetch fetch = QED__FETCH__INIT;
    fetch.sha256 = file->sha256;
    fetch.offset = offset;
    const Qed__FromWorker message = QED_ENVELOPE(FROM_WORKER, FETCH, fetch, &fetch);
    if (offset < file->size)
        qed_send_message(link->socket, NULL, &message.base);
}

static const Qed__Chunk *await_chunk(const fetcher *f, qed_uplink *link, qed_arena *arena)
{
    g_auto(qed_packet) packet = {0};
    for (int polls = 0; !qed_receive(link->socket, &packet, NULL); polls++) {
        if (polls == PATIENCE_POLLS || f->assignment->cancelled)
            return NULL;
        qed_wait_for(&link->socket, 1, -1, POLL_MS);
    }
    const Qed__ToWorker *message =
        qed_unpack(arena, &QED_TO_WORKER_TYPE, packet.frames[0], SIZE_MAX);
    return message && message->body_case == QED__TO_WORKER__BODY_CHUNK ? message->chunk : NULL;
}

static bool copy_chunks(const fetcher *f, const Qed__File *file, FILE *stream, GError **error)
{
    g_auto(qed_uplink) link = {0};
    if (!qed_uplink_open(&link, f->daemon, error))
        return false;
    for (uint64_t i = 0; i < CHUNKS_AHEAD; i++)
        ask_chunk(&link, file, i * QED_CHUNK_BYTES);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (uint64_t offset = 0; offset < file->size; offset += QED_CHUNK_BYTES) {
        g_autoptr(qed_arena) arena = qed_arena_new();
        const Qed__Chunk *chunk = f->assignment->cancelled ? NULL : await_chunk(f, &link, arena);
        if (!chunk || chunk->offset != offset ||
            chunk->data.len != MIN(file->size - offset, QED_CHUNK_BYTES))
            return qed_fail(error, QED_ERROR_NETWORK, "the daemon did not send all of %s",
                            file->name);
        ask_chunk(&link, file, offset + (uint64_t)CHUNKS_AHEAD * QED_CHUNK_BYTES);
        g_checksum_update(checksum, chunk->data.data, (gssize)chunk->data.len);
        if (fwrite(chunk->data.data, 1, chunk->data.len, stream) != chunk->data.len)
            return qed_fail_errno(error, "keep", file->name);
    }
    return strcmp(g_checksum_get_string(checksum), file->sha256) == 0 ||
           qed_fail(error, QED_ERROR_MODEL, "%s came from the daemon with the wrong checksum",
                    file->name);
}

static bool download(const fetcher *f, const char *folder, const Qed__File *file, GError **error)
{
    qed_report_notice(f->observer, "fetching %s (%.1f MiB) from the daemon", file->name,
                      (double)file->size / QED_MIB);
    g_autofree char *path = g_build_filename(folder, file->name, NULL);
    g_autoptr(qed_atomic_file) copy = qed_atomic_file_open(path, error);
    return copy && copy_chunks(f, file, qed_atomic_file_stream(copy), error) &&
           qed_atomic_file_commit(copy, error);
}

// In qed's cache, named after the bundle's content. NULL if the daemon's names are not sound.
static char *cache_folder(const Qed__Bundle *bundle)
{
    g_autoptr(GString) content = g_string_new(NULL);
    for (size_t i = 0; bundle && i < bundle->n_files; i++) {
        const Qed__File *file = bundle->files[i];
        if (strchr(file->name, '/') || file->name[strspn(file->name, ".")] == '\0')
            return NULL;
        g_string_append_printf(content, "%s %s\n", file->sha256, file->name);
    }
    g_autofree char *digest = qed_sha256(content->str, content->len);
    return content->len > 0 ? g_build_filename(qed_home(), "fetched", digest, NULL) : NULL;
}

// Returns a folder that holds the bundle. `usual` is one that might, or NULL.
static char *obtain(const fetcher *f, const Qed__Bundle *bundle, const char *usual, GError **error)
{
    g_autofree char *cache = cache_folder(bundle);
    if (!cache) {
        qed_fail(error, QED_ERROR_MODEL, "the daemon's list of files is not sound");
        return NULL;
    }
    const char *places[] = {bundle->folder, usual};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (has_bundle(places[i], bundle))
            return g_strdup(places[i]);
    if (g_mkdir_with_parents(cache, 0777) != 0) {
        qed_fail_errno(error, "make the folder", cache);
        return NULL;
    }
    for (size_t i = 0; i < bundle->n_files; i++)
        if (!has_file(cache, bundle->files[i]) && !download(f, cache, bundle->files[i], error))
            return NULL;
    return g_steal_pointer(&cache);
}

static bool obtain_encoder(const fetcher *f, qed_encoder_pin *pin, GError **error)
{
    g_autofree char *pulled = qed_hub_locate(pin->name, pin->revision, NULL);
    char *folder = obtain(f, f->assignment->load->encoder, pulled, error);
    if (!folder)
        return false;
    g_free(pin->name);
    pin->name = folder;
    return true;
}

static bool open_member(const fetcher *f, qed_member *member, GError **error)
{
    const Qed__Bundle *weights = f->assignment->load->weights;
    g_autofree char *folder = obtain(f, weights, NULL, error);
    if (!folder)
        return false;
    g_autofree char *path = g_build_filename(folder, weights->files[0]->name, NULL);
    return qed_member_open_weights(member, path, error) &&
           (!member->encoder.name || obtain_encoder(f, &member->encoder, error));
}

bool qed_fetch_model(qed_assignment *assignment, const qed_daemon_address *daemon,
                     const qed_observer *observer, GError **error)
{
    const Qed__Load *load = assignment->load;
    g_autoptr(json_t) manifest = json_loads(load->manifest, 0, NULL);
    if (!(assignment->model = qed_manifest_parse(manifest, error)))
        return false;
    if (load->member >= assignment->model->members->len)
        return qed_fail(error, QED_ERROR_MODEL, "the model has no member %u", load->member);
    return open_member(&(fetcher){assignment, daemon, observer},
                       assignment->model->members->pdata[load->member], error);
}
