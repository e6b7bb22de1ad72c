#include "host/training/ranks.h"

#include "host/base/digest.h"

#include <dlfcn.h>
#include <string.h>

// mpirun comes first, since it may itself start through srun. A batch script has none of these.
static int count_launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *text = g_getenv(names[i]);
        guint64 count = 0;
        if (text && g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &count, NULL))
            return (int)count;
    }
    return 1;
}

// PREFIX/lib/qed/mpi.so for the program PREFIX/bin/qed.
static const qed_mpi *load_module(int launched, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_canonicalize_filename("../../lib/qed/mpi.so", program);
    // Open MPI's own plug-ins look for its symbols in the global scope.
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const qed_mpi *mpi = module ? dlsym(module, "qed_mpi_module") : NULL;
    if (mpi && g_str_equal(mpi->version, QED_VERSION))
        return mpi;
    qed_fail(error, QED_ERROR_SYSTEM,
             "started as one of %d ranks, but cannot use MPI (%s); install Open MPI "
             "(libopenmpi-dev) and build qed again, or start one process",
             launched, mpi ? "the module is of another version of qed" : dlerror());
    return NULL;
}

bool qed_ranks_join(qed_ranks *ranks, GError **error)
{
    const int launched = count_launched();
    *ranks = (qed_ranks){0};
    if (launched == 1)
        return true;
    if (!(ranks->mpi = load_module(launched, error)))
        return false;
    ranks->mpi->join(&ranks->rank, &ranks->count, &ranks->rank_on_node, &ranks->count_on_node);
    return ranks->count == launched ||
           qed_fail(error, QED_ERROR_SYSTEM,
                    "started as one of %d ranks, but MPI has joined %d; use Open MPI's mpirun, or "
                    "srun --mpi=pmix",
                    launched, ranks->count);
}

void qed_ranks_leave(const qed_ranks *ranks, int status)
{
    if (ranks->mpi)
        ranks->mpi->leave(status);
}

void qed_ranks_sum(const qed_ranks *ranks, float *values, size_t count)
{
    if (ranks->mpi)
        ranks->mpi->sum(values, count);
}

void qed_ranks_broadcast(const qed_ranks *ranks, void *bytes, int size)
{
    if (ranks->mpi)
        ranks->mpi->broadcast(bytes, size);
}

bool qed_ranks_agree(const qed_ranks *ranks, const char *value, const char *what, GError **error)
{
    g_autofree char *own = qed_sha256(value, strlen(value));
    g_autofree char *first = g_strdup(own);
    qed_ranks_broadcast(ranks, first, QED_SHA256_DIGITS);
    float dissenters = g_str_equal(own, first) ? 0 : 1;
    qed_ranks_sum(ranks, &dissenters, 1);
    return dissenters == 0 ||
           qed_fail(error, QED_ERROR_INPUT, "the ranks differ in their %s (%.0f of %d from rank 0)",
                    what, dissenters, ranks->count);
}
