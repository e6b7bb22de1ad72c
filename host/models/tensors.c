#include "host/models/tensors.h"

#include "host/base/floats.h"
#include "host/base/io.h"
#include "host/base/json.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_HEADER_BYTES = 100000000 }; // the format's own limit

static const struct {
    const char *name;
    size_t size;
} storages[QED_STORE_OTHER] = {{"F32", 4}, {"F16", 2}, {"BF16", 2}, {"U8", 1}};

typedef struct {
    char *path;
    int descriptor;
    uint64_t data_start, data_size;
} tensor_file;

typedef struct {
    qed_shape shape;
    qed_storage storage;
    const tensor_file *file; // with `offset`; or else `memory`
    uint64_t offset;
    char *memory;
} tensor;

struct qed_tensors {
    GHashTable *by_name;
    GPtrArray *files;
};

static void tensor_free(void *old)
{
    g_free(((tensor *)old)->memory);
    g_free(old);
}

static void file_free(void *old)
{
    tensor_file *file = old;
    close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

qed_tensors *qed_tensors_new(void)
{
    qed_tensors *tensors = g_new(qed_tensors, 1);
    tensors->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tensor_free);
    tensors->files = g_ptr_array_new_with_free_func(file_free);
    return tensors;
}

void qed_tensors_free(qed_tensors *tensors)
{
    if (!tensors)
        return;
    g_hash_table_unref(tensors->by_name);
    g_ptr_array_unref(tensors->files);
    g_free(tensors);
}

static size_t byte_size(const tensor *of)
{
    return of->shape.rows * of->shape.columns * storages[of->storage].size;
}

// All dimensions but the last count as rows. Fails on more than `limit` values.
static bool parse_shape(const json_t *sizes, uint64_t limit, qed_shape *shape)
{
    *shape = (qed_shape){1, 1};
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        *shape = (qed_shape){shape->rows * shape->columns, (size_t)json_integer_value(size)};
        if (!json_is_integer(size) || shape->columns > limit / MAX(shape->rows, 1))
            return false;
    }
    return json_is_array(sizes);
}

static bool parse_entry(json_t *entry, const tensor_file *file, tensor *parsed)
{
    const char *type = NULL;
    json_t *sizes = NULL;
    json_int_t begin = 0, end = 0;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &sizes, "data_offsets",
                    &begin, &end) != 0 ||
        begin < 0 || end < begin || (uint64_t)end > file->data_size)
        return false;
    *parsed = (tensor){.file = file, .offset = file->data_start + (uint64_t)begin};
    while (parsed->storage < QED_STORE_OTHER && strcmp(type, storages[parsed->storage].name) != 0)
        parsed->storage++;
    return parse_shape(sizes, file->data_size, &parsed->shape) &&
           (parsed->storage == QED_STORE_OTHER || byte_size(parsed) == (size_t)(end - begin));
}

static json_t *read_header(tensor_file *file)
{
    struct stat status;
    uint64_t size = 0;
    if (fstat(file->descriptor, &status) != 0 ||
        !qed_read_at(file->descriptor, file->path, &size, sizeof size, 0, NULL) ||
        size > MIN(MAX_HEADER_BYTES, (uint64_t)status.st_size - sizeof size))
        return NULL;
    file->data_start = sizeof size + size;
    file->data_size = (uint64_t)status.st_size - file->data_start;
    g_autofree char *text = g_malloc(size + 1);
    if (!qed_read_at(file->descriptor, file->path, text, size, sizeof size, NULL))
        return NULL;
    return json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
}

bool qed_tensors_add_file(qed_tensors *tensors, const char *path, GError **error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return qed_fail_errno(error, "read", path);
    tensor_file *file = g_new(tensor_file, 1);
    *file = (tensor_file){.path = g_strdup(path), .descriptor = descriptor};
    g_ptr_array_add(tensors->files, file);

    g_autoptr(json_t) header = read_header(file);
    if (!json_is_object(header))
        return qed_fail(error, QED_ERROR_MODEL, "%s is damaged, or no safetensors file", path);
    json_object_del(header, "__metadata__");
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        tensor parsed;
        if (!parse_entry(json_object_iter_value(at), file, &parsed))
            return qed_fail(error, QED_ERROR_MODEL, "%s is damaged or cut short at the tensor %s",
                            path, name);
        g_hash_table_insert(tensors->by_name, g_strdup(name), g_memdup2(&parsed, sizeof parsed));
    }
    return true;
}

void qed_tensors_put(qed_tensors *tensors, const char *name, qed_shape shape, const float *values,
                     qed_storage storage)
{
    tensor made = {.shape = shape, .storage = storage};
    made.memory = g_memdup2(values, byte_size(&made));
    uint16_t *halves = (uint16_t *)made.memory;
    for (size_t i = 0; storage != QED_STORE_F32 && i < shape.rows * shape.columns; i++)
        halves[i] = storage == QED_STORE_F16 ? qed_to_f16(values[i]) : qed_to_bf16(values[i]);
    g_hash_table_insert(tensors->by_name, g_strdup(name), g_memdup2(&made, sizeof made));
}

void qed_tensors_put_bytes(qed_tensors *tensors, const char *name, qed_shape shape,
                           const void *bytes)
{
    tensor made = {.shape = shape, .storage = QED_STORE_BYTES};
    made.memory = g_memdup2(bytes, byte_size(&made));
    g_hash_table_insert(tensors->by_name, g_strdup(name), g_memdup2(&made, sizeof made));
}

void qed_tensors_remove(qed_tensors *tensors, const char *name)
{
    g_hash_table_remove(tensors->by_name, name);
}

static void lend(void *name, void *original, void *to)
{
    tensor *copy = g_memdup2(original, sizeof *copy);
    copy->memory = copy->memory ? g_memdup2(copy->memory, byte_size(copy)) : NULL;
    g_hash_table_insert(to, g_strdup(name), copy);
}

qed_tensors *qed_tensors_borrow(const qed_tensors *lender)
{
    qed_tensors *borrowed = qed_tensors_new();
    g_hash_table_foreach(lender->by_name, lend, borrowed->by_name);
    return borrowed;
}

qed_shape qed_tensors_shape(const qed_tensors *tensors, const char *name)
{
    const tensor *found = g_hash_table_lookup(tensors->by_name, name);
    return found ? found->shape : (qed_shape){0, 0};
}

static const tensor *find(const qed_tensors *tensors, const char *name, qed_shape shape,
                          bool of_bytes, GError **error)
{
    const tensor *found = g_hash_table_lookup(tensors->by_name, name);
    const tensor_file *file = found                 ? found->file
                              : tensors->files->len ? tensors->files->pdata[0]
                                                    : NULL;
    const char *path = file ? file->path : "the model";
    if (!found)
        qed_fail(error, QED_ERROR_MODEL, "%s lacks the tensor %s", path, name);
    else if (found->storage == QED_STORE_OTHER || (found->storage == QED_STORE_BYTES) != of_bytes)
        qed_fail(error, QED_ERROR_MODEL, "%s: %s is not %s", path, name,
                 of_bytes ? "U8" : "F32, F16 or BF16");
    else if (found->shape.rows != shape.rows || found->shape.columns != shape.columns)
        qed_fail(error, QED_ERROR_MODEL, "%s: %s is %zu x %zu, but should be %zu x %zu", path, name,
                 found->shape.rows, found->shape.columns, shape.rows, shape.columns);
    else
        return found;
    return NULL;
}

static bool read_bytes(const tensor *from, size_t offset, size_t size, void *bytes, GError **error)
{
    if (from->file)
        return qed_read_at(from->file->descriptor, from->file->path, bytes, size,
                           from->offset + offset, error);
    if (size > 0)
        memcpy(bytes, from->memory + offset, size);
    return true;
}

static bool read_values(const tensor *from, size_t first, size_t count, float *values,
                        GError **error)
{
    const size_t size = storages[from->storage].size;
    if (from->storage == QED_STORE_F32)
        return read_bytes(from, first * size, count * size, values, error);
    g_autofree uint16_t *halves = g_new0(uint16_t, count);
    if (!read_bytes(from, first * size, count * size, halves, error))
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] =
            from->storage == QED_STORE_F16 ? qed_from_f16(halves[i]) : qed_from_bf16(halves[i]);
    return true;
}

bool qed_tensors_read(const qed_tensors *tensors, const char *name, qed_shape shape, float *values,
                      GError **error)
{
    const tensor *found = find(tensors, name, shape, false, error);
    return found && read_values(found, 0, shape.rows * shape.columns, values, error);
}

bool qed_tensors_read_row(const qed_tensors *tensors, const char *name, qed_shape shape, size_t row,
                          float *values, GError **error)
{
    const tensor *found = find(tensors, name, shape, false, error);
    return found && read_values(found, row * shape.columns, shape.columns, values, error);
}

GBytes *qed_tensors_read_bytes(const qed_tensors *tensors, const char *name, qed_shape shape,
                               GError **error)
{
    const tensor *found = find(tensors, name, shape, true, error);
    g_autofree void *bytes = found ? g_malloc(byte_size(found)) : NULL;
    if (!found || !read_bytes(found, 0, byte_size(found), bytes, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), byte_size(found));
}

static void write_header(const qed_tensors *tensors, const GList *names, FILE *stream)
{
    g_autoptr(json_t) header = json_object();
    json_int_t offset = 0;
    for (; names; names = names->next) {
        const tensor *each = g_hash_table_lookup(tensors->by_name, names->data);
        const json_int_t rows = (json_int_t)each->shape.rows,
                         columns = (json_int_t)each->shape.columns;
        const json_int_t end = offset + (json_int_t)byte_size(each);
        json_t *shape = rows == 1 ? json_pack("[I]", columns) : json_pack("[II]", rows, columns);
        json_object_set_new(header, names->data,
                            json_pack("{s:s, s:o, s:[II]}", "dtype", storages[each->storage].name,
                                      "shape", shape, "data_offsets", offset, end));
        offset = end;
    }
    g_autofree char *text = json_dumps(header, JSON_COMPACT);
    const uint64_t padded = (strlen(text) + 7) / 8 * 8;
    (void)fwrite(&padded, sizeof padded, 1, stream);
    (void)fprintf(stream, "%-*s", (int)padded, text);
}

bool qed_tensors_write(const qed_tensors *tensors, FILE *stream, GError **error)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(tensors->by_name), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const tensor *each = g_hash_table_lookup(tensors->by_name, name->data);
        if (!find(tensors, name->data, each->shape, each->storage == QED_STORE_BYTES, error))
            return false; // it is of a type that cannot be read
    }
    write_header(tensors, names, stream);
    for (const GList *name = names; name; name = name->next) {
        const tensor *each = g_hash_table_lookup(tensors->by_name, name->data);
        g_autofree void *bytes = g_malloc(byte_size(each));
        if (!read_bytes(each, 0, byte_size(each), bytes, error))
            return false;
        (void)fwrite(bytes, 1, byte_size(each), stream);
    }
    return true;
}
