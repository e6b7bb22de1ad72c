// The daemon's status in Prometheus's text format. Every count and every figure of the queue
// appears by its name.
#include "host/http/pages.h"
#include "proto/chip.pb-c.h"

static void put_type(GString *out, const char *name, const char *type)
{
    g_string_append_printf(out, "# TYPE qed_%s %s\n", name, type);
}

// `labels` holds names and texts in turn, and then NULL. The status has no control characters.
static void put_labelled(GString *out, const char *name, const char *const *labels, double value)
{
    g_string_append_printf(out, "qed_%s", name);
    for (const char *const *label = labels; *label; label += 2) {
        g_autoptr(GString) escaped = g_string_new(label[1]);
        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, "\"", "\\\"", 0);
        g_string_append_printf(out, "%s%s=\"%s\"%s", label == labels ? "{" : ",", label[0],
                               escaped->str, label[2] ? "" : "}");
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, " %s\n", g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

static void put_sample(GString *out, const char *name, const char *label, const char *text,
                       double value)
{
    put_labelled(out, name, (const char *[]){label, text, NULL}, value);
}

static void put_single(GString *out, const char *name, const char *type, const json_t *value)
{
    put_type(out, name, type);
    put_sample(out, name, NULL, NULL, json_number_value(value));
}

static void put_each(GString *out, json_t *numbers, const char *prefix, const char *suffix,
                     const char *type)
{
    for (void *at = json_object_iter(numbers); at; at = json_object_iter_next(numbers, at)) {
        g_autofree char *name = g_strconcat(prefix, json_object_iter_key(at), suffix, NULL);
        put_single(out, name, type, json_object_iter_value(at));
    }
}

static void put_refusals(GString *out, json_t *refusals)
{
    put_type(out, "refusals_total", "counter");
    for (void *at = json_object_iter(refusals); at; at = json_object_iter_next(refusals, at))
        put_sample(out, "refusals_total", "reason", json_object_iter_key(at),
                   json_number_value(json_object_iter_value(at)));
}

static void put_latency(GString *out, const json_t *latency)
{
    const json_t *buckets = json_object_get(latency, "within");
    const double count = json_number_value(json_object_get(latency, "count"));
    put_type(out, "request_seconds", "histogram");
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        double bound = 0, within = 0;
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        json_unpack(json_array_get(buckets, i), "[F, F]", &bound, &within);
        put_sample(out, "request_seconds_bucket", "le",
                   g_ascii_formatd(digits, sizeof digits, "%g", bound), within);
    }
    put_sample(out, "request_seconds_bucket", "le", "+Inf", count);
    put_sample(out, "request_seconds_sum", NULL, NULL,
               json_number_value(json_object_get(latency, "seconds")));
    put_sample(out, "request_seconds_count", NULL, NULL, count);
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void put_workers(GString *out, const json_t *workers)
{
    static const char *const states[] = {"ready", "loading", "unused", "leaving", "taken out"};
    put_type(out, "workers", "gauge");
    for (size_t s = 0; s < G_N_ELEMENTS(states); s++) {
        double count = 0;
        for (size_t i = 0; i < json_array_size(workers); i++)
            count += g_str_equal(text_in(json_array_get(workers, i), "state"), states[s]);
        put_sample(out, "workers", "state", states[s], count);
    }
}

static void put_models(GString *out, const json_t *models)
{
    put_type(out, "model_ready", "gauge");
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        if (g_str_equal(text_in(model, "version"), "current"))
            put_sample(out, "model_ready", "model", text_in(model, "argument"),
                       json_is_true(json_object_get(model, "ready")));
    }
}

// A number of each chip that has it, in its `part` or else in itself.
static void put_chip_numbers(GString *out, const json_t *chips, const char *part, const char *key)
{
    g_autofree char *name = g_strconcat("chip_", key, part ? "_total" : "", NULL);
    put_type(out, name, part ? "counter" : "gauge");
    for (size_t i = 0; i < json_array_size(chips); i++) {
        const json_t *chip = json_array_get(chips, i);
        const json_t *value = json_object_get(part ? json_object_get(chip, part) : chip, key);
        if (value)
            put_sample(out, name, "device", text_in(chip, "device"), json_number_value(value));
    }
}

static void put_chip_texts(GString *out, const json_t *chips, const char *key, const char *label)
{
    g_autofree char *name = g_strconcat("chip_", key, NULL);
    put_type(out, name, "gauge");
    for (size_t i = 0; i < json_array_size(chips); i++) {
        const json_t *chip = json_array_get(chips, i);
        const char *labels[] = {"device", text_in(chip, "device"), label, text_in(chip, key), NULL};
        if (text_in(chip, key))
            put_labelled(out, name, labels, 1);
    }
}

static void put_chips(GString *out, const json_t *chips)
{
    if (json_array_size(chips) == 0)
        return;
    put_chip_texts(out, chips, "state", "state");
    put_chip_texts(out, chips, "model", "model");
    put_chip_texts(out, chips, "last_reset", "cause");
    put_chip_numbers(out, chips, NULL, "generation");
    put_chip_numbers(out, chips, NULL, "uptime_seconds");
    put_chip_numbers(out, chips, NULL, "stack_bytes");
    for (unsigned i = 0; i < qed__chip_counts__descriptor.n_fields; i++)
        put_chip_numbers(out, chips, "counts", qed__chip_counts__descriptor.fields[i].name);
}

bool qed_page_metrics(qed_exchange *exchange, GError **error)
{
    g_autoptr(json_t) status = qed_exchange_status(exchange, error);
    if (!status)
        return false;
    GString *out = exchange->response;
    put_single(out, "uptime_seconds", "gauge", json_object_get(status, "uptime_seconds"));
    put_single(out, "busy_seconds_total", "counter", json_object_get(status, "busy_seconds"));
    put_each(out, json_object_get(status, "counts"), "", "_total", "counter");
    put_each(out, json_object_get(status, "queue"), "queue_", "", "gauge");
    put_refusals(out, json_object_get(status, "refusals"));
    put_latency(out, json_object_get(status, "latency"));
    put_workers(out, json_object_get(status, "workers"));
    put_models(out, json_object_get(status, "models"));
    put_chips(out, json_object_get(status, "chips"));
    return true;
}
