// What the daemon plans for a member, against what it takes of a device.
#include "host/base/home.h"
#include "host/daemon/catalogue.h"
#include "host/models/ceqe.h"
#include "tests/support/open_device.h"
#include "tests/support/support.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static size_t total_size(const GPtrArray *buffers)
{
    size_t total = 0;
    for (unsigned i = 0; i < buffers->len; i++) {
        size_t size = 0;
        assert_int_equal(
            clGetMemObjectInfo(buffers->pdata[i], CL_MEM_SIZE, sizeof size, &size, NULL),
            CL_SUCCESS);
        total += size;
    }
    return total;
}

static void ceqe_is_planned_a_little_more_than_its_network_takes(G_GNUC_UNUSED void **state)
{
    enum { ROWS = 2 * QED_MOST_BATCH_TOKENS };
    g_autoptr(qed_served) served = qed_served_open(QED_SOURCE_DIR "/host/weights/qed-tiny", NULL);
    const qed_member *member = qed_first_member(served->model);
    g_autoptr(qed_tables) tables = qed_tables_read(member->tensors, NULL);
    const qed_ceqe_layout layout = qed_ceqe_lay_out(&member->design, tables);
    g_autoptr(qed_device) device = open_device(qed_home());
    qed_backend *backend =
        qed_compute_backend((qed_compute){.device = device}, QED_CEQE_SHAPE, NULL);
    g_autoptr(qed_ceqe) network = qed_ceqe_new(&layout, backend, ROWS, QED_CEQE_SCORES);
    assert_true(qed_ceqe_load(network, member->tensors, NULL) && qed_device_wait(device, NULL));

    const qed_footprint *plan = &((const qed_unit *)served->units->pdata[0])->footprint;
    const size_t taken = total_size(network->buffers);
    assert_in_range(plan->fixed_bytes + plan->token_bytes * QED_MOST_BATCH_TOKENS, taken,
                    taken + taken / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ceqe_is_planned_a_little_more_than_its_network_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
