#include "config.h"

#include "tests/mpi/network.h"

#include "src/cuda/cuda.h"
#include "src/mpi/mail.h"
#include "tests/hdf5/disk.h"
#include "tests/mpi/world.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct staged {
    struct staged *next;
    void *target; /* or NULL, for a send */
    size_t size;
    char bytes[];
} staged;

static size_t usual_limit; /* 0 while closed */
static staged *in_flight;
static int most[3]; /* bytes in any message, in one of device memory, and in one of pinned memory */

void network_open(size_t limit) {
    usual_limit = txs_mail_limit;
    txs_mail_limit = limit;
    memset(most, 0, sizeof most);
    setenv("TEXELSTORE_MPI_CUDA", "1", 1);
}

void network_close(void) {
    MPI_Allreduce(MPI_IN_PLACE, most, LENGTH(most), MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    ck_assert_int_eq(most[0], world_size > 1 ? (int)txs_mail_limit : 0);
    ck_assert_int_eq(most[1], runner_on_gpu() ? most[0] : 0);
    ck_assert_int_eq(most[2], 0);
    txs_mail_limit = usual_limit;
    usual_limit = 0;
    unsetenv("TEXELSTORE_MPI_CUDA");
}

static int node_size;
static traffic sent;
bool network_denies_mapping, network_denies_pinning;

void network_nodes(int size) { node_size = size; }

static int node_of(int rank) { return node_size ? rank / node_size : 0; }

traffic network_traffic(void) {
    traffic all;
    MPI_Allreduce(&sent, &all, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    sent = (traffic){0, 0};
    return all;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node) {
    if (!node_size) return PMPI_Comm_split_type(comm, type, key, info, node);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return MPI_Comm_split(comm, node_of(rank), key, node);
}

__typeof__(mmap) __real_mmap, __wrap_mmap;
void *__wrap_mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
    if (network_denies_mapping || disk_fails("mmap")) return MAP_FAILED;
    return __real_mmap(at, size, access, flags, file, offset);
}

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>

/* CUDA itself refuses, so that there is an error for the library to clear. */
__typeof__(cudaHostRegister) __real_cudaHostRegister, __wrap_cudaHostRegister;
cudaError_t __wrap_cudaHostRegister(void *data, size_t size, unsigned flags) {
    const bool denied = network_denies_pinning || disk_fails("cudaHostRegister");
    return __real_cudaHostRegister(denied ? NULL : data, size, flags);
}
#endif

/* Returns host memory to use in place of `data`. */
static void *stage(const void *data, int size, void *target) {
    txs_location at;
    ASSERT_OK(txs_cuda_locate(data, (size_t)size, &at));
    const bool counts[] = {true, at.memory == TXS_ON_DEVICE, at.memory == TXS_PINNED};
    for (size_t i = 0; i < LENGTH(most); i++)
        if (counts[i] && size > most[i]) most[i] = size;
    staged *s = memory_zeroed(sizeof *s + (size_t)size);
    *s = (staged){in_flight, target, (size_t)size};
    in_flight = s;
    if (!target) ASSERT_OK(txs_memory_copy(s->bytes, data, s->size, NULL));
    return s->bytes;
}

/* The suite has asked MPI for no support of threads, and every collective call has a vote. */
int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm) {
    if (gettid() != getpid()) ck_abort_msg("MPI was called from a thread of the library's");
    return PMPI_Allreduce(from, to, count, type, operation, comm);
}

int MPI_Isend(const void *data, int size, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request) {
    int me = 0;
    MPI_Comm_rank(comm, &me);
    ++*(node_of(rank) == node_of(me) ? &sent.within : &sent.between);
    if (usual_limit) data = stage(data, size, NULL);
    return PMPI_Isend(data, size, type, rank, tag, comm, request);
}

int MPI_Irecv(void *data, int size, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request) {
    if (usual_limit) data = stage(data, size, data);
    return PMPI_Irecv(data, size, type, rank, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
    const int code = PMPI_Waitall(count, requests, statuses);
    for (staged *s; (s = in_flight); free(s)) {
        in_flight = s->next;
        if (s->target) ASSERT_OK(txs_memory_copy(s->target, s->bytes, s->size, NULL));
    }
    return code;
}
