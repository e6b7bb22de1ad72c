// Everything that a run trains, with the optimiser's state. It also owns the run's other buffers.
#pragma once

#include "device/ops/adam.h"
#include "host/models/tensors.h"

typedef struct {
    qed_adam adam;
    char *name;
    qed_shape shape;
    float rate; // at the top of the schedule
} qed_parameter;

typedef struct {
    qed_device *device;
    GPtrArray *all;     // of qed_parameter
    GPtrArray *buffers; // released with the rest
    qed_buffer *partials;
} qed_parameters;

qed_parameters *qed_parameters_new(qed_device *device);
void qed_parameters_free(qed_parameters *parameters);

// Returns `buffer`, which now lives as long as the parameters.
qed_buffer *qed_parameters_keep(qed_parameters *parameters, qed_buffer *buffer);

qed_parameter *qed_parameters_add(qed_parameters *parameters, const char *name, qed_shape shape,
                                  const float *values, float rate);

size_t qed_count_values(const qed_parameters *parameters);
// Copies all the gradients, end to end, from the device or to it.
bool qed_gradients_read(const qed_parameters *parameters, float *values, GError **error);
bool qed_gradients_write(qed_parameters *parameters, const float *values, GError **error);

bool qed_gradient_norm(qed_parameters *parameters, double *norm, GError **error);
// Steps by `scale` times the gradient, at `schedule` times each rate.
void qed_parameters_step(qed_parameters *parameters, float scale, float schedule, long step);

// Returns a new copy of `count` floats from the device.
float *qed_fetch(qed_device *device, qed_buffer *buffer, size_t count, GError **error);
// Copies one parameter's values into a model's tensors, under its name.
bool qed_parameter_export(qed_device *device, const qed_parameter *parameter, qed_storage storage,
                          qed_tensors *out, GError **error);

// The values and the optimiser's state, exactly.
bool qed_parameters_save(const qed_parameters *parameters, qed_tensors *out, GError **error);
bool qed_parameters_restore(qed_parameters *parameters, const qed_tensors *saved, GError **error);
