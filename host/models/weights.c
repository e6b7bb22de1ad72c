#include "host/models/weights.h"

qed_tensor_name qed_linear_tensor(int layer, qed_linear_role role, const char *part)
{
    static const char *const roles[QED_LINEARS] = {"qkv", "attended", "up", "down"};
    qed_tensor_name name;
    g_snprintf(name.text, sizeof name.text, "layer.%d.%s.%s", layer, roles[role], part);
    return name;
}

qed_tensor_name qed_norm_tensor(int norm)
{
    qed_tensor_name name;
    g_snprintf(name.text, sizeof name.text, "norm.%d", norm);
    return name;
}

static bool has(const qed_weights *weights, qed_tensor_name name)
{
    return qed_tensors_shape(weights->own, name.text).rows > 0;
}

static bool read_own(const qed_weights *from, qed_tensor_name name, size_t rows, size_t columns,
                     float *values, GError **error)
{
    return qed_tensors_read(from->own, name.text, (qed_shape){rows, columns}, values, error);
}

static void add_scaled(float *restrict to, const float *restrict row, float factor, size_t count)
{
    for (size_t at = 0; at < count; at += 16)
        for (size_t i = 0; i < 16; i++)
            to[at + i] += factor * row[at + i];
}

static bool merge_low_rank(const qed_weights *from, int layer, qed_linear_role role, size_t n,
                           size_t k, float *weights, GError **error)
{
    const qed_tensor_name a_name = qed_linear_tensor(layer, role, "lora_a");
    const qed_tensor_name b_name = qed_linear_tensor(layer, role, "lora_b");
    if (!has(from, a_name) && !has(from, b_name))
        return true;
    const size_t rank = MIN(qed_tensors_shape(from->own, a_name.text).rows, k);
    g_autofree float *a = g_new(float, rank *k);
    g_autofree float *b = g_new(float, rank *n);
    if (!read_own(from, a_name, rank, k, a, error) || !read_own(from, b_name, rank, n, b, error))
        return false;
    for (size_t row = 0; row < n; row++)
        for (size_t r = 0; r < rank; r++)
            add_scaled(weights + row * k, a + r * k, b[r * n + row], k);
    return true;
}

bool qed_weights_linear(const qed_weights *from, int layer, qed_linear_role role, bool merge,
                        float *weights, float *bias, GError **error)
{
    const size_t n = qed_config_outputs(&from->pretrained->config, role);
    const size_t k = qed_config_inputs(&from->pretrained->config, role);
    const qed_tensor_name weight_name = qed_linear_tensor(layer, role, "weight");
    const qed_tensor_name bias_name = qed_linear_tensor(layer, role, "bias");
    const bool own_weights = has(from, weight_name), own_bias = has(from, bias_name);
    return qed_pretrained_linear(from->pretrained, layer, role, own_weights ? NULL : weights,
                                 own_bias ? NULL : bias, error) &&
           (!own_weights || read_own(from, weight_name, n, k, weights, error)) &&
           (!own_bias || read_own(from, bias_name, 1, n, bias, error)) &&
           (!merge || merge_low_rank(from, layer, role, n, k, weights, error));
}

bool qed_weights_moments(const qed_weights *from, int layer, qed_linear_role role, float *moments,
                         GError **error)
{
    return read_own(from, qed_linear_tensor(layer, role, "moments"), 2,
                    qed_config_inputs(&from->pretrained->config, role), moments, error);
}

bool qed_weights_norm(const qed_weights *from, int norm, float *affine, GError **error)
{
    const qed_tensor_name name = qed_norm_tensor(norm);
    return has(from, name) ? read_own(from, name, 2, from->pretrained->config.width, affine, error)
                           : qed_pretrained_norm(from->pretrained, norm, affine, error);
}

char *qed_weights_key(const qed_weights *weights)
{
    g_autofree char *files = json_dumps(weights->pretrained->pin.sha256, JSON_SORT_KEYS);
    return weights->own_digest ? g_strconcat(files, weights->own_digest, NULL) : NULL;
}
