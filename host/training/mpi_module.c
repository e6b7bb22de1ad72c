// The only code that calls MPI: a module of its own, which ranks.c loads.
#include "host/training/mpi_module.h"

#include <mpi.h>
#include <unistd.h>

// Bounds MPI's scratch memory, and keeps its counts within an int.
enum { MOST_FLOATS = 1 << 24 };
enum { EAGER_POLLS = 200, NAP_MICROSECONDS = 200 };

static void join(int *rank, int *count, int *rank_on_node, int *count_on_node)
{
    int threading = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, count);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, *rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, rank_on_node);
    MPI_Comm_size(node, count_on_node);
    MPI_Comm_free(&node);
}

// MPI's own waits spin, on cores that a rank which is still at work may need.
static void await_all(void)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    int is_passed = 0;
    for (long polls = 0; !is_passed; polls++) {
        if (polls > EAGER_POLLS)
            usleep(NAP_MICROSECONDS);
        MPI_Test(&barrier, &is_passed, MPI_STATUS_IGNORE);
    }
}

static void sum(float *values, size_t count)
{
    await_all();
    for (size_t at = 0; at < count; at += MOST_FLOATS)
        MPI_Allreduce(MPI_IN_PLACE, values + at,
                      count - at < MOST_FLOATS ? (int)(count - at) : MOST_FLOATS, MPI_FLOAT,
                      MPI_SUM, MPI_COMM_WORLD);
}

static void broadcast(void *bytes, int size)
{
    await_all();
    MPI_Bcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void leave(int status)
{
    if (status != 0)
        MPI_Abort(MPI_COMM_WORLD, status);
    await_all();
    MPI_Finalize();
}

const qed_mpi qed_mpi_module = {QED_VERSION, join, sum, broadcast, leave};
