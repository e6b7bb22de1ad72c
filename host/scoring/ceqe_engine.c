#include "host/models/ceqe.h"
#include "host/models/ceqe_windows.h"
#include "host/models/heads.h"
#include "host/scoring/engine.h"

enum { CPU_ROWS = 2048, OTHER_ROWS = 16384 };
G_STATIC_ASSERT((int)CPU_ROWS >= QED_CEQE_MAX_ROWS);

typedef struct {
    qed_engine engine;
    qed_tables *tables;
    qed_ceqe *network;
    qed_heads *heads;
} ceqe;

static bool start(qed_engine *engine, qed_batch *batch, const GPtrArray *windows,
                  G_GNUC_UNUSED GError **error)
{
    ceqe *c = (ceqe *)engine;
    qed_ceqe_prepare(c->network, batch, windows);
    qed_ceqe_forward(c->network, batch, (qed_ceqe_dropout){0});
    qed_heads_run(c->heads, batch->hidden, batch);
    return true;
}

static void release(qed_engine *engine)
{
    ceqe *c = (ceqe *)engine;
    qed_heads_free(c->heads);
    qed_ceqe_free(c->network);
    qed_tables_free(c->tables);
    g_free(c);
}

static bool load(ceqe *c, const qed_member *member, qed_compute compute, GError **error)
{
    const qed_ceqe_layout layout = qed_ceqe_lay_out(&member->design, c->tables);
    const int capacity =
        qed_device_describe(compute.device)->kind == QED_CPU ? CPU_ROWS : OTHER_ROWS;
    c->engine.windowing = qed_ceqe_windowing(c->tables, NULL);
    c->engine.capacity = capacity;
    c->engine.width = layout.states.width;
    qed_backend *backend = qed_compute_backend(compute, QED_CEQE_SHAPE, error);
    if (!backend)
        return false;
    c->engine.precision = backend->precision;
    c->heads = qed_heads_new(compute.device, layout.states.width, capacity);
    c->network = qed_ceqe_new(&layout, backend, capacity, QED_CEQE_SCORES);
    return qed_ceqe_load(c->network, member->tensors, error) &&
           qed_heads_load(c->heads, member->tensors, error);
}

qed_engine *qed_ceqe_engine_new(const qed_member *member, qed_compute compute, GError **error)
{
    ceqe *c = g_new0(ceqe, 1);
    c->engine = (qed_engine){.start = start, .free = release};
    if ((c->tables = qed_tables_read(member->tensors, error)) && load(c, member, compute, error))
        return &c->engine;
    release(&c->engine);
    return NULL;
}
