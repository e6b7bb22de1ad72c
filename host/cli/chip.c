#include "host/cli/chip.h"

#include "host/base/atomic_file.h"
#include "host/cli/commands.h"
#include "host/cli/service.h"
#include "host/cli/status.h"
#include "host/formats/out/guard.h"
#include "host/models/chip_image.h"
#include "host/models/store.h"

#define KEY_ENTRY(path)                                                                            \
    {                                                                                              \
        "key", 0, 0, G_OPTION_ARG_FILENAME, path, "The owner's key, from 'qed keygen --chip'",     \
            "FILE"                                                                                 \
    }

void qed_chip_options_clear(qed_chip_options *options)
{
    g_free(options->serial);
}

qed_chip_client *qed_chip_connect(const qed_chip_options *options, GError **error)
{
    const bool sound =
        (options->serial || qed_fail(error, QED_ERROR_USAGE, "expected --serial DEVICE")) &&
        qed_check_seconds("--wait", options->wait, 0.1, error);
    return sound ? qed_chip_client_new(options->serial, options->wait, error) : NULL;
}

static bool show_status(int argc, char **argv, GError **error)
{
    static const qed_usage usage = {
        .summary =
            "Shows a chip's model, what it knows of its host, its last reset and its counts.",
        .examples = "Example:\n  qed chip status --serial /dev/ttyUSB0\n",
    };
    g_auto(qed_chip_options) chip = {.wait = QED_CHIP_WAIT};
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        QED_CHIP_ENTRIES(&chip),
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    if (!qed_parse_options(&usage, entries, NULL, &argc, &argv, error))
        return false;
    g_autoptr(qed_chip_client) client = qed_chip_connect(&chip, error);
    g_autoptr(json_t) status = client ? qed_chip_client_status(client, error) : NULL;
    if (status)
        (as_json ? qed_print_json : qed_print_chip)(status);
    return status != NULL;
}

static qed_owner *read_owner(const char *path, GError **error)
{
    return path || qed_fail(error, QED_ERROR_USAGE, "expected --key FILE")
               ? qed_owner_read(path, error)
               : NULL;
}

static GBytes *read_image(const char *name, GError **error)
{
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return qed_chip_image_read(name, error);
    g_autoptr(qed_model) model = qed_model_describe(name, error);
    if (!model)
        return NULL;
    g_autofree char *path = g_build_filename(model->folder, QED_CHIP_IMAGE_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
                   qed_fail(error, QED_ERROR_MODEL,
                            "%s is not a chip image; 'qed export --chip' makes one", name)
               ? qed_chip_image_read(path, error)
               : NULL;
}

static bool update(int argc, char **argv, GError **error)
{
    static const qed_usage usage = {
        .operands = "IMAGE",
        .summary =
            "Signs an image from 'qed export --chip', or qed-micro, and sends it to the chip's\n"
            "spare slot. The chip keeps its model unless the new one passes all its checks.",
        .examples = "Example:\n  qed chip update mine.chip --key owner.key --serial /dev/ttyUSB0\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    g_auto(qed_chip_options) chip = {.wait = QED_CHIP_WAIT};
    g_autofree char *key = NULL;
    const GOptionEntry entries[] = {QED_CHIP_ENTRIES(&chip), KEY_ENTRY(&key), {0}};
    if (!qed_parse_options(&usage, entries, NULL, &argc, &argv, error))
        return false;
    g_autoptr(qed_owner) owner = read_owner(key, error);
    g_autoptr(GBytes) image = owner ? read_image(argv[1], error) : NULL;
    g_autoptr(qed_chip_client) client = image ? qed_chip_connect(&chip, error) : NULL;
    g_autoptr(json_t) status =
        client ? qed_chip_client_update(client, owner, image, qed_console(), error) : NULL;
    qed_console_clear();
    if (status)
        qed_print_chip(status);
    return status != NULL;
}

static bool write_storage(const qed_chip_storage *storage, const char *path, GError **error)
{
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(path, error);
    return file &&
           (fwrite(storage, sizeof *storage, 1, qed_atomic_file_stream(file)) == 1 ||
            qed_fail_errno(error, "write", path)) &&
           qed_atomic_file_commit(file, error);
}

static bool provision(int argc, char **argv, GError **error)
{
    static const qed_usage usage = {
        .operands = "IMAGE",
        .summary =
            "Makes the file to flash into a new chip beside its firmware: the owner's public\n"
            "key and a first model.",
        .examples = "Example:\n  qed chip provision qed-micro --key owner.key -o storage.bin\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autofree char *key = NULL;
    g_autofree char *out = NULL;
    const GOptionEntry entries[] = {
        KEY_ENTRY(&key),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &out, "Write here", "OUT"},
        {0},
    };
    if (!qed_parse_options(&usage, entries, NULL, &argc, &argv, error) ||
        !(out || qed_fail(error, QED_ERROR_USAGE, "expected -o OUT")))
        return false;
    if (!qed_guard_input(&(qed_input){.path = argv[1], .src_path = key}, out, NULL, error))
        return false;
    g_autoptr(qed_owner) owner = read_owner(key, error);
    g_autoptr(GBytes) image = owner ? read_image(argv[1], error) : NULL;
    g_autofree qed_chip_storage *storage = image ? qed_owner_provision(owner, image, error) : NULL;
    return storage && write_storage(storage, out, error);
}

bool qed_command_chip(int argc, char **argv, GError **error)
{
    static const qed_usage usage = {
        .operands = "(score | status | update | provision)",
        .summary =
            "Works with the appliance's microcontroller, over its serial line for clients.\n\n"
            "  score      score a file through it\n"
            "  status     show its model and its counts\n"
            "  update     give it another model\n"
            "  provision  make the first contents of its flash",
        .examples = "'qed chip ACTION --help' has options and examples.\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    static const char *const names[] = {"score", "status", "update", "provision"};
    static qed_command *const actions[] = {qed_command_chip_score, show_status, update, provision};
    int action = 0, leading = MIN(argc, 2);
    char **words = (char *[]){argv[0], argv[1], NULL};
    if (!qed_parse_options(&usage, (GOptionEntry[]){{0}}, NULL, &leading, &words, error) ||
        !qed_parse_choice("qed chip", argv[1], names, G_N_ELEMENTS(names), &action, error))
        return false;
    g_autofree char *name = g_strconcat(g_get_prgname(), " ", names[action], NULL);
    g_set_prgname(name);
    return actions[action](argc - 1, argv + 1, error);
}
