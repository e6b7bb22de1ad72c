// Reads the table that was measured when the image was made, with straight lines between its steps.
#include "firmware/model/image.h"

static const float ABOVE_ALL = 2;

float qed_chip_threshold_for_share(const qed_chip_model *model, float share)
{
    const float place = qed_within_unit(share) * QED_OFFLOAD_STEPS;
    const int before = (int)place;
    if (place == 0 || before == QED_OFFLOAD_STEPS)
        return place == 0 ? 0 : ABOVE_ALL;
    const qed_offload_step *step = &model->image->offloading[before];
    return step[0].threshold + (place - (float)before) * (step[1].threshold - step[0].threshold);
}

float qed_chip_threshold_for_accuracy(const qed_chip_model *model, float pearson)
{
    const qed_offload_step *steps = model->image->offloading;
    if (steps[0].pearson >= pearson)
        return 0;
    for (int i = 1; i <= QED_OFFLOAD_STEPS; i++)
        if (steps[i].pearson >= pearson) {
            const float short_of =
                (steps[i].pearson - pearson) / (steps[i].pearson - steps[i - 1].pearson);
            return qed_chip_threshold_for_share(model, ((float)i - short_of) / QED_OFFLOAD_STEPS);
        }
    return ABOVE_ALL;
}
