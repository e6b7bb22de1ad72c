#include "host/training/parameters.h"

#include <math.h>

static void parameter_free(void *old)
{
    g_free(((qed_parameter *)old)->name);
    g_free(old);
}

qed_parameters *qed_parameters_new(qed_device *device)
{
    qed_parameters *parameters = g_new(qed_parameters, 1);
    *parameters =
        (qed_parameters){device, g_ptr_array_new_with_free_func(parameter_free),
                         g_ptr_array_new_with_free_func((GDestroyNotify)qed_buffer_free), NULL};
    return parameters;
}

void qed_parameters_free(qed_parameters *parameters)
{
    if (!parameters)
        return;
    g_ptr_array_unref(parameters->all);
    g_ptr_array_unref(parameters->buffers);
    g_free(parameters);
}

qed_buffer *qed_parameters_keep(qed_parameters *parameters, qed_buffer *buffer)
{
    g_ptr_array_add(parameters->buffers, buffer);
    return buffer;
}

static size_t padded_count(const qed_adam *adam)
{
    return ((size_t)adam->count + QED_ADAM_STEP - 1) / QED_ADAM_STEP * QED_ADAM_STEP;
}

qed_parameter *qed_parameters_add(qed_parameters *parameters, const char *name, qed_shape shape,
                                  const float *values, float rate)
{
    qed_device *device = parameters->device;
    qed_parameter *added = g_new(qed_parameter, 1);
    *added =
        (qed_parameter){{.count = (int)(shape.rows * shape.columns)}, g_strdup(name), shape, rate};
    qed_adam *adam = &added->adam;
    const size_t size = sizeof(float) * padded_count(adam);
    adam->values = qed_parameters_keep(parameters, qed_buffer_new(device, size));
    adam->gradient = qed_parameters_keep(parameters, qed_buffer_new(device, size));
    adam->moments = qed_parameters_keep(parameters, qed_buffer_new(device, 2 * size));
    qed_buffer_write(device, adam->values, values, sizeof(float) * adam->count);
    qed_device_wait(device, NULL); // a failure shows at the next wait
    g_ptr_array_add(parameters->all, added);
    return added;
}

float *qed_fetch(qed_device *device, qed_buffer *buffer, size_t count, GError **error)
{
    g_autofree float *values = g_new(float, count);
    qed_buffer_read(device, buffer, values, sizeof(float) * count);
    return qed_device_wait(device, error) ? g_steal_pointer(&values) : NULL;
}

static const qed_adam *adam_at(const qed_parameters *parameters, unsigned index)
{
    return &((const qed_parameter *)parameters->all->pdata[index])->adam;
}

size_t qed_count_values(const qed_parameters *parameters)
{
    size_t count = 0;
    for (unsigned i = 0; i < parameters->all->len; i++)
        count += (size_t)adam_at(parameters, i)->count;
    return count;
}

bool qed_gradients_read(const qed_parameters *parameters, float *values, GError **error)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_adam *adam = adam_at(parameters, i);
        qed_buffer_read(parameters->device, adam->gradient, values, sizeof *values * adam->count);
        values += adam->count;
    }
    return qed_device_wait(parameters->device, error);
}

bool qed_gradients_write(qed_parameters *parameters, const float *values, GError **error)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_adam *adam = adam_at(parameters, i);
        qed_buffer_write(parameters->device, adam->gradient, values, sizeof *values * adam->count);
        values += adam->count;
    }
    return qed_device_wait(parameters->device, error);
}

bool qed_gradient_norm(qed_parameters *parameters, double *norm, GError **error)
{
    const GPtrArray *all = parameters->all;
    if (!parameters->partials)
        parameters->partials = qed_parameters_keep(
            parameters,
            qed_buffer_new(parameters->device, sizeof(float[QED_ADAM_PARTIALS]) * all->len));
    int count = 0;
    for (unsigned i = 0; i < all->len; i++)
        count += qed_adam_measure(parameters->device, adam_at(parameters, i), parameters->partials,
                                  count);
    g_autofree float *partials = qed_fetch(parameters->device, parameters->partials, count, error);
    double squares = 0;
    for (int i = 0; partials && i < count; i++)
        squares += partials[i];
    *norm = sqrt(squares);
    return partials != NULL;
}

void qed_parameters_step(qed_parameters *parameters, float scale, float schedule, long step)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_parameter *each = parameters->all->pdata[i];
        qed_adam_step(parameters->device, &each->adam, scale, each->rate * schedule, step);
    }
}

static bool export(qed_device *device, qed_buffer *buffer, const char *name, qed_shape shape,
                   qed_storage storage, qed_tensors *out, GError **error)
{
    g_autofree float *values = qed_fetch(device, buffer, shape.rows * shape.columns, error);
    if (values)
        qed_tensors_put(out, name, shape, values, storage);
    return values != NULL;
}

bool qed_parameter_export(qed_device *device, const qed_parameter *parameter, qed_storage storage,
                          qed_tensors *out, GError **error)
{
    return export(device, parameter->adam.values, parameter->name, parameter->shape, storage, out,
                  error);
}

static char *state_name(const qed_parameter *of)
{
    return g_strconcat(of->name, ".adam", NULL);
}

static qed_shape state_shape(const qed_parameter *of)
{
    return (qed_shape){1, 2 * padded_count(&of->adam)};
}

bool qed_parameters_save(const qed_parameters *parameters, qed_tensors *out, GError **error)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_parameter *each = parameters->all->pdata[i];
        g_autofree char *name = state_name(each);
        if (!qed_parameter_export(parameters->device, each, QED_STORE_F32, out, error) ||
            !export(parameters->device, each->adam.moments, name, state_shape(each), QED_STORE_F32,
                    out, error))
            return false;
    }
    return true;
}

static bool import(qed_device *device, qed_buffer *buffer, const char *name, qed_shape shape,
                   const qed_tensors *saved, GError **error)
{
    g_autofree float *values = g_new(float, shape.rows *shape.columns);
    if (!qed_tensors_read(saved, name, shape, values, error))
        return false;
    qed_buffer_write(device, buffer, values, sizeof(float) * shape.rows * shape.columns);
    return qed_device_wait(device, error);
}

bool qed_parameters_restore(qed_parameters *parameters, const qed_tensors *saved, GError **error)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_parameter *each = parameters->all->pdata[i];
        g_autofree char *name = state_name(each);
        if (!import(parameters->device, each->adam.values, each->name, each->shape, saved, error) ||
            !import(parameters->device, each->adam.moments, name, state_shape(each), saved, error))
            return false;
    }
    return true;
}
