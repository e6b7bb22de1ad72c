#include "host/training/joint_step.h"

struct qed_joint_step {
    qed_network *network;
    const qed_ranks *ranks;
    size_t count;
    float *sums; // `count` gradients, and then the loss; NULL for a rank on its own
};

qed_joint_step *qed_joint_step_new(qed_network *network, const qed_ranks *ranks)
{
    const size_t count = qed_count_values(qed_network_parameters(network));
    qed_joint_step *joint = g_new(qed_joint_step, 1);
    *joint =
        (qed_joint_step){network, ranks, count, ranks->count > 1 ? g_new(float, count + 1) : NULL};
    return joint;
}

void qed_joint_step_free(qed_joint_step *joint)
{
    if (joint)
        g_free(joint->sums);
    g_free(joint);
}

// A step lasts as long as its slowest rank, so each item goes to the one with the fewest tokens.
static GPtrArray *share_of(const qed_ranks *ranks, const GPtrArray *items)
{
    GPtrArray *share = g_ptr_array_new();
    g_autofree size_t *tokens = g_new0(size_t, ranks->count);
    for (unsigned i = 0; i < items->len; i++) {
        int idlest = 0;
        for (int rank = 1; rank < ranks->count; rank++)
            idlest = tokens[rank] < tokens[idlest] ? rank : idlest;
        tokens[idlest] += ((const qed_item *)items->pdata[i])->window->ids->len;
        if (idlest == ranks->rank)
            g_ptr_array_add(share, items->pdata[i]);
    }
    return share;
}

bool qed_joint_step_learn(qed_joint_step *joint, const GPtrArray *items,
                          const qed_objective *objective, long step, double *loss, GError **error)
{
    if (!joint->sums)
        return qed_network_learn(joint->network, items, objective, step, loss, error);
    g_autoptr(GPtrArray) share = share_of(joint->ranks, items);
    qed_parameters *parameters = qed_network_parameters(joint->network);
    if (!qed_network_learn(joint->network, share, objective, step, loss, error) ||
        !qed_gradients_read(parameters, joint->sums, error))
        return false;
    joint->sums[joint->count] = (float)*loss;
    qed_ranks_sum(joint->ranks, joint->sums, joint->count + 1);
    *loss = joint->sums[joint->count];
    return qed_gradients_write(parameters, joint->sums, error);
}
