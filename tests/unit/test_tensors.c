#include "tests/support/expect.h"
#include "tests/support/tiny_model.h"

#include <string.h>
#include <unistd.h>

static const float six[] = {1, -2.5F, 0.1F, 1000.3F, 0, 3e-5F};
static const qed_shape two_by_three = {2, 3};

static qed_tensors *open_file(const char *path)
{
    qed_tensors *tensors = qed_tensors_new();
    g_autoptr(GError) error = NULL;
    qed_tensors_add_file(tensors, path, &error);
    assert_no_error(error);
    return tensors;
}

static void write_one(const char *path, const char *name, qed_storage storage)
{
    g_autoptr(qed_tensors) tensors = qed_tensors_new();
    qed_tensors_put(tensors, name, two_by_three, six, storage);
    write_tensors(tensors, path);
}

// The data is the floats 1 and 2.
static void write_header(const char *header)
{
    g_autofree char *json = g_strdelimit(g_strdup(header), "'", '"');
    const uint64_t size = strlen(json);
    const float data[] = {1, 2};
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, (const guint8 *)&size, sizeof size);
    g_byte_array_append(file, (const guint8 *)json, size);
    g_byte_array_append(file, (const guint8 *)data, sizeof data);
    write_bytes("file", file->data, file->len);
}

static void assert_damaged(void)
{
    g_autoptr(qed_tensors) tensors = qed_tensors_new();
    g_autoptr(GError) error = NULL;
    assert_false(qed_tensors_add_file(tensors, "file", &error));
    assert_contains(error->message, "file is damaged");
}

static void assert_unreadable(const qed_tensors *tensors, const char *name, qed_shape shape,
                              const char *message)
{
    float values[6];
    g_autoptr(GError) error = NULL;
    assert_false(qed_tensors_read(tensors, name, shape, values, &error));
    assert_contains(error->message, message);
}

static void each_storage_keeps_its_digits(G_GNUC_UNUSED void **state)
{
    const float expected[QED_STORE_OTHER][2] = {
        {0.1F, 1000.3F}, {0x1.998p-4F, 1000.5F}, {0x1.9ap-4F, 1000}};
    for (qed_storage storage = QED_STORE_F32; storage < QED_STORE_BYTES; storage++) {
        write_one("file", "x", storage);
        g_autoptr(qed_tensors) tensors = open_file("file");
        float values[6], row[3];
        assert_true(qed_tensors_read(tensors, "x", two_by_three, values, NULL));
        assert_memory_equal(values, six, sizeof(float[2]));
        assert_memory_equal(values + 2, expected[storage], sizeof(float[2]));
        assert_true(qed_tensors_read_row(tensors, "x", two_by_three, 1, row, NULL));
        assert_memory_equal(row, values + 3, sizeof row);
    }
}

static void shards_read_and_write_as_one_file(G_GNUC_UNUSED void **state)
{
    write_one("1", "b", QED_STORE_F16);
    write_one("2", "a", QED_STORE_F32);
    g_autoptr(qed_tensors) shards = open_file("1");
    assert_true(qed_tensors_add_file(shards, "2", NULL));
    write_tensors(shards, "joined");

    g_autoptr(qed_tensors) direct = qed_tensors_new();
    qed_tensors_put(direct, "a", two_by_three, six, QED_STORE_F32);
    qed_tensors_put(direct, "b", two_by_three, six, QED_STORE_F16);
    write_tensors(direct, "direct");
    assert_prints("cmp joined direct", "");
}

static void a_file_from_another_writer_is_read(G_GNUC_UNUSED void **state)
{
    write_header("{'__metadata__': {'format': 'pt'},"
                 " 'ids': {'dtype': 'I32', 'shape': [1], 'data_offsets': [0, 4]},"
                 " 'x': {'dtype': 'F32', 'shape': [], 'data_offsets': [4, 8]}}");
    g_autoptr(qed_tensors) tensors = open_file("file");
    float x = 0;
    assert_true(qed_tensors_read(tensors, "x", (qed_shape){1, 1}, &x, NULL));
    assert_near(x, 2, 0);
    assert_unreadable(tensors, "ids", (qed_shape){1, 1}, "file: ids is not F32, F16 or BF16");
    assert_unreadable(tensors, "x", two_by_three, "file: x is 1 x 1, but should be 2 x 3");
    assert_unreadable(tensors, "y", two_by_three, "file lacks the tensor y");

    FILE *copy = fopen("copy", "we");
    assert_false(qed_tensors_write(tensors, copy, NULL));
    assert_int_equal(fclose(copy), 0);
}

static void a_wrong_header_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const headers[] = {
        "",
        "[]",
        "{'x': 1}",
        "{'x': {'dtype': 'F32', 'shape': [3], 'data_offsets': [0, 12]}}",
        "{'x': {'dtype': 'F32', 'shape': [1], 'data_offsets': [0, 8]}}",
        "{'x': {'dtype': 'F32', 'shape': [1], 'data_offsets': [-4, 0]}}",
        "{'x': {'dtype': 'F32', 'shape': [-1, -2], 'data_offsets': [0, 8]}}",
        "{'x': {'dtype': 'F32', 'shape': [4294967296, 4294967296], 'data_offsets': [0, 0]}}",
        "{'x': {'dtype': 'F32', 'shape': 1, 'data_offsets': [0, 4]}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        write_header(headers[i]);
        assert_damaged();
    }
}

static void a_file_cut_anywhere_is_refused(G_GNUC_UNUSED void **state)
{
    write_one("whole", "x", QED_STORE_F32);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents("whole", &bytes, &size, NULL));
    while (size-- > 0) {
        write_bytes("file", bytes, size);
        assert_damaged();
    }
}

static void a_file_cut_while_open_is_an_error(G_GNUC_UNUSED void **state)
{
    write_one("file", "x", QED_STORE_F32);
    g_autoptr(qed_tensors) tensors = open_file("file");
    assert_int_equal(truncate("file", 8), 0);
    assert_unreadable(tensors, "x", two_by_three, "file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_storage_keeps_its_digits),
        scratch_test(shards_read_and_write_as_one_file),
        scratch_test(a_file_from_another_writer_is_read),
        scratch_test(a_wrong_header_is_refused),
        scratch_test(a_file_cut_anywhere_is_refused),
        scratch_test(a_file_cut_while_open_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
