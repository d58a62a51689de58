#include "tests/mpi/stand_in.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

stand_in_state stand_in;

static bool has_just_waited;

static bool is_faulty_step(void) {
    return stand_in.steps_until_fault > 0 && --stand_in.steps_until_fault == 0;
}

#define WRAPPER(name, parameters) \
    pk_status __real_##name parameters; \
    pk_status __wrap_##name parameters; \
    pk_status __wrap_##name parameters

#define MAY_FAIL(name, parameters, arguments) \
    WRAPPER(name, parameters) { \
        has_just_waited = strcmp(#name, "pk_queue_wait") == 0; \
        if (!is_faulty_step()) \
            return __real_##name arguments; \
        pk_set_last_error("the stand-in failed " #name); \
        return PK_ERROR_DEVICE_MEMORY; \
    }

/* clang-format off */
MAY_FAIL(pk_array_create, (pk_array **a, pk_queue *u, pk_dtype t, int n, const int64_t *s, const void *d),
         (a, u, t, n, s, d))
MAY_FAIL(pk_array_create_pinned, (pk_array **a, pk_queue *u, pk_dtype t, int n, const int64_t *s), (a, u, t, n, s))
MAY_FAIL(pk_array_view, (pk_array **v, pk_queue *u, const pk_array *a, int n, const pk_index *i), (v, u, a, n, i))
MAY_FAIL(pk_array_reshape, (pk_array **v, pk_queue *u, const pk_array *a, int n, const int64_t *s), (v, u, a, n, s))
MAY_FAIL(pk_array_read, (pk_queue *u, const pk_array *a, void *d, size_t n), (u, a, d, n))
MAY_FAIL(pk_array_write, (pk_queue *u, pk_array *a, const void *d, size_t n), (u, a, d, n))
MAY_FAIL(pk_copy, (pk_queue *u, pk_array *out, const pk_array *in), (u, out, in))
MAY_FAIL(pk_matvec, (pk_queue *u, pk_array *y, const pk_array *A, const pk_array *x, const pk_matvec_params *p),
         (u, y, A, x, p))
MAY_FAIL(pk_reduce, (pk_queue *u, pk_array *out, pk_reduce_op op, const char *e, int n, const pk_arg *a,
                     const pk_reduce_params *p), (u, out, op, e, n, a, p))
MAY_FAIL(pk_queue_wait, (pk_queue *u), (u))
/* clang-format on */

static bool runs_on(const char *backend) {
    return strcmp(device.backend, backend) == 0;
}

WRAPPER(pk_queue_device, (const pk_queue *queue, pk_device_info *info)) {
    const pk_status status = __real_pk_queue_device(queue, info);
    if (stand_in.is_device_aware && runs_on("opencl"))
        info->backend = "hip";
    return status;
}

/* The arrays whose addresses were last asked for, the newer first. A transfer can only be between these. */
static struct {
    void *address;
    pk_array *array;
} latest[2];

static void *untouchable_address(void) {
    enum { ADDRESSES = 4096 };
    static char *page;
    static unsigned count;
    if (!page)
        page = mmap(NULL, ADDRESSES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return page + count++ % ADDRESSES;
}

WRAPPER(pk_array_memory, (pk_queue * queue, const pk_array *array, pk_array_memory_info *info)) {
    const pk_status status = __real_pk_array_memory(queue, array, info);
    if (status != PK_OK || !stand_in.is_device_aware)
        return status;
    if (runs_on("opencl") && !info->is_host) {
        info->memory = untouchable_address();
        info->offset = 0;
    }
    latest[1] = latest[0];
    latest[0].address = info->is_host ? NULL : info->memory;
    latest[0].array = (pk_array *)array;
    return PK_OK;
}

static void *cuda_function(const char *name) {
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
    assert_non_null(function);
    return function;
}

/* These fail unless a context is current. */
static void copy_with_cuda(void *to, const void *from, size_t bytes) {
    int (*copy)(uint64_t, uint64_t, size_t), (*wait)(void *);
    *(void **)&copy = cuda_function("cuMemcpy");
    *(void **)&wait = cuda_function("cuStreamSynchronize");
    assert_int_equal(copy((uintptr_t)to, (uintptr_t)from, bytes), 0);
    assert_int_equal(wait(NULL), 0);
}

/* A buffer as the real MPI gets it. */
typedef struct buffer {
    void *host, *address;
    pk_array *array; /* NULL unless the address is the device's */
    size_t bytes;
} buffer;

/* Outside the library's queue, as MPI would. */
static void move(const buffer *b, bool is_to_device) {
    if (runs_on("cuda")) {
        copy_with_cuda(is_to_device ? b->address : b->host, is_to_device ? b->host : b->address, b->bytes);
        return;
    }
    pk_queue *other;
    OK(pk_queue_create(&other, NULL));
    OK(is_to_device ? __real_pk_array_write(other, b->array, b->host, b->bytes)
                    : __real_pk_array_read(other, b->array, b->host, b->bytes));
    pk_queue_release(other);
}

static buffer open_buffer(const void *address, int64_t bytes) {
    buffer b = {(void *)address, (void *)address, NULL, (size_t)bytes};
    if (bytes > stand_in.largest_transfer)
        stand_in.largest_transfer = bytes;
    for (int i = 0; i < LENGTH(latest) && bytes > 0 && !b.array; i++)
        b.array = latest[i].address == address ? latest[i].array : NULL;
    if (!b.array)
        return b;
    assert_true(has_just_waited);
    assert_int_equal(bytes, pk_array_count(b.array) * (int64_t)pk_dtype_size(pk_array_dtype(b.array)));
    stand_in.device_buffers++;
    b.host = malloc(b.bytes);
    return b;
}

static buffer open_source(const void *address, int64_t bytes) {
    const buffer b = open_buffer(address, bytes);
    if (b.array)
        move(&b, false);
    return b;
}

static int close_buffers(buffer from, buffer to, int result) {
    if (from.array)
        free(from.host);
    if (to.array) {
        move(&to, true);
        free(to.host);
    }
    return is_faulty_step() ? MPI_ERR_OTHER : result;
}

static int64_t extent_of(const int *counts, const int *offsets, MPI_Comm ranks) {
    int size;
    PMPI_Comm_size(ranks, &size);
    return (int64_t)offsets[size - 1] + counts[size - 1];
}

int MPI_Allgatherv(const void *sent, int count, MPI_Datatype type, void *received, const int *counts,
                   const int *offsets, MPI_Datatype received_type, MPI_Comm ranks) {
    const buffer from = open_source(sent, count), to = open_buffer(received, extent_of(counts, offsets, ranks));
    return close_buffers(from, to,
                         PMPI_Allgatherv(from.host, count, type, to.host, counts, offsets, received_type, ranks));
}

int MPI_Alltoallv(const void *sent, const int *sent_counts, const int *sent_offsets, MPI_Datatype type, void *received,
                  const int *counts, const int *offsets, MPI_Datatype received_type, MPI_Comm ranks) {
    const buffer from = open_source(sent, extent_of(sent_counts, sent_offsets, ranks));
    const buffer to = open_buffer(received, extent_of(counts, offsets, ranks));
    return close_buffers(
        from, to,
        PMPI_Alltoallv(from.host, sent_counts, sent_offsets, type, to.host, counts, offsets, received_type, ranks));
}

int MPI_Gather(const void *sent, int count, MPI_Datatype type, void *received, int received_count,
               MPI_Datatype received_type, int root, MPI_Comm ranks) {
    int rank, size;
    PMPI_Comm_rank(ranks, &rank);
    PMPI_Comm_size(ranks, &size);
    const buffer from = open_source(sent, count);
    const buffer to = open_buffer(received, rank == root ? (int64_t)size * received_count : 0);
    return close_buffers(from, to,
                         PMPI_Gather(from.host, count, type, to.host, received_count, received_type, root, ranks));
}

int MPI_Allreduce(const void *sent, void *received, int count, MPI_Datatype type, MPI_Op op, MPI_Comm ranks) {
    const int result = PMPI_Allreduce(sent, received, count, type, op, ranks);
    const bool fails = stand_in.fails_next_vote;
    stand_in.fails_next_vote = false;
    return fails ? MPI_ERR_OTHER : result;
}

int MPI_Comm_split_type(MPI_Comm ranks, int type, int key, MPI_Info info, MPI_Comm *node) {
    return stand_in.node_count ? PMPI_Comm_split(ranks, my_rank % stand_in.node_count, key, node)
                               : PMPI_Comm_split_type(ranks, type, key, info, node);
}

#define QUERY(name) \
    PK_VISIBLE int name(void); \
    int name(void) { \
        return stand_in.is_device_aware && !stand_in.denies_it; \
    }
QUERY(MPIX_Query_cuda_support)
QUERY(MPIX_Query_rocm_support)
QUERY(MPIX_Query_hip_support)
