#include "host/scoring/known_answers.h"

#include "host/models/manifest.h"
#include "host/models/store.h"
#include "host/scoring/verdicts.h"

static char *record_path(const qed_model *model)
{
    return g_build_filename(model->folder, "probe.json", NULL);
}

static json_t *list_numbers(const qed_estimate *estimate, qed_pair pair)
{
    const unsigned counts[QED_TAG_KINDS] = {[QED_MT_WORDS] = pair.mt.words->len,
                                            [QED_GAPS] = pair.mt.words->len + 1,
                                            [QED_SRC_WORDS] = pair.src.words->len};
    json_t *numbers = json_pack("[f]", estimate->hter);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        for (unsigned i = 0; i < counts[kind]; i++)
            json_array_append_new(numbers, json_real(estimate->p_bad[kind][i]));
    return numbers;
}

static bool append_answer(json_t *answers, const qed_member *member, qed_pair pair,
                          qed_device *device, GError **error)
{
    const qed_compute exact = {.device = device, .precision_chosen = true, .precision = QED_F32};
    qed_estimate estimate = {0};
    g_autoptr(qed_runner) runner = qed_runner_new(member, exact, NULL, error);
    const bool sound = runner && qed_runner_add(runner, pair, &estimate, error) &&
                       qed_runner_drain(runner, error) &&
                       (!estimate.unsound || qed_fail(error, QED_ERROR_MODEL, QED_UNSOUND_MESSAGE));
    if (sound)
        json_array_append_new(answers, list_numbers(&estimate, pair));
    qed_estimate_clear(&estimate);
    return sound;
}

static json_t *compute_answers(const qed_model *model, qed_device *device, GError **error)
{
    g_autoptr(qed_splitter) splitter = qed_splitter_new(false, error);
    if (!splitter)
        return NULL;
    g_auto(qed_result) result = {
        .segment = {.src = g_strdup(QED_PROBE_SRC), .mt = g_strdup(QED_PROBE_MT)}};
    qed_pair pair;
    qed_begin_result(&result, splitter, &pair);
    g_autoptr(json_t) answers = json_array();
    for (unsigned i = 0; i < model->members->len; i++)
        if (!append_answer(answers, model->members->pdata[i], pair, device, error))
            return NULL;
    return g_steal_pointer(&answers);
}

bool qed_record_known_answers(const char *name, qed_device *device, GError **error)
{
    g_autoptr(qed_model) model = qed_model_open(name, error);
    g_autoptr(json_t) answers = model ? compute_answers(model, device, error) : NULL;
    if (!answers)
        return false;
    g_autofree char *fingerprint = qed_model_fingerprint(model);
    g_autofree char *path = record_path(model);
    g_autoptr(json_t) record =
        json_pack("{s:s, s:O}", "fingerprint", fingerprint, "members", answers);
    return qed_json_save(record, path, JSON_REAL_PRECISION(6), error);
}

// NULL unless it is a list of numbers.
static GArray *parse_numbers(const json_t *list)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(float));
    for (size_t i = 0; json_is_number(json_array_get(list, i)); i++)
        g_array_append_vals(numbers, &(float){(float)json_number_value(json_array_get(list, i))},
                            1);
    return numbers->len > 0 && numbers->len == json_array_size(list) ? g_steal_pointer(&numbers)
                                                                     : NULL;
}

GPtrArray *qed_read_known_answers(const qed_model *model, GError **error)
{
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree char *path = record_path(model);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&answers);
    g_autoptr(json_t) record = qed_json_load(path, error);
    if (!record)
        return NULL;
    g_autofree char *fingerprint = qed_model_fingerprint(model);
    if (g_strcmp0(json_string_value(json_object_get(record, "fingerprint")), fingerprint) != 0)
        return g_steal_pointer(&answers);
    for (unsigned i = 0; i < model->members->len; i++) {
        GArray *numbers = parse_numbers(json_array_get(json_object_get(record, "members"), i));
        if (!numbers) {
            qed_fail(error, QED_ERROR_MODEL,
                     "%s is damaged; 'qed models --record-probe' writes it again", path);
            return NULL;
        }
        g_ptr_array_add(answers, numbers);
    }
    return g_steal_pointer(&answers);
}
