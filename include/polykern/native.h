/* Streams and memory that you own, given to the library, and the library's given to you. Nothing is copied, and your
 * current device and context stay as they were. docs/embedding.md is the guide.
 *
 * Threads: a call that takes a queue follows the queue's rule. Any thread may make the others. */
#ifndef POLYKERN_NATIVE_H
#define POLYKERN_NATIVE_H

#include "array.h"
#include "queue.h"

/* Makes a queue whose work goes into your stream, in order with your own.
 *   "cuda"    a cudaStream_t or CUstream, of any context. Stream 0 is that of the current context, or else of device 0.
 *   "hip"     a hipStream_t of the current device.
 *   "opencl"  an in-order cl_command_queue, of any context.
 * "cuda:1" and "hip:1" name the device instead. `params.backend` must be unset.
 *
 * The stream must last until the queue is released, and a CUDA context until the queue's arrays, events and plans are.
 * Keep the queue between calls, since it holds the pool. A queue on the per-thread stream stays with its thread. */
PK_API pk_status pk_queue_wrap(pk_queue **queue, const char *backend, void *stream, const pk_queue_params *params);

/* The queue's cudaStream_t, hipStream_t or cl_command_queue, which lasts as long as the queue. */
PK_API pk_status pk_queue_stream(pk_queue *queue, void **stream);

/* Whether the queue's stream is being captured into a graph of yours. docs/plans.md says what works meanwhile. */
PK_API pk_status pk_queue_is_capturing(pk_queue *queue, bool *is_capturing);

typedef struct pk_wrap_params {
    size_t size;
    /* At most one of these three. With none, the array is dense and row-major. */
    const int64_t *strides;    /* one for each axis, in elements, of any sign */
    int64_t order;             /* a pk_order */
    int64_t leading_dimension; /* column-major, with this many elements from one column to the next, as in BLAS */
    int64_t offset;            /* bytes from `memory` to the element whose indices are all 0 */
    int64_t is_read_only;
    /* Called once the array and its views are released, and the library's work on them has finished: in that release,
     * or in a later call on the device, on any thread; at the latest when the queues that used it are waited for or
     * released. A refused call does not call it. Without it, keep the memory until that work has finished. */
    pk_release_function release;
    void *release_data;
} pk_wrap_params;

/* Makes an array of your device memory: a pointer on CUDA and HIP, or a cl_mem of the queue's context. Elements must
 * be aligned to the largest power of two that divides their size, up to 16. In a cl_mem, they must start a
 * whole number of elements after the start of the buffer, or of its parent. */
PK_API pk_status pk_array_wrap(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape,
                               void *memory, const pk_wrap_params *params);

/* Makes a host array of your host memory. It has views, and is an operand like any other on the queue's device: each
 * call moves the view's elements in, moves an output's back, and waits. */
PK_API pk_status pk_array_wrap_host(pk_array **array, pk_queue *queue, pk_dtype type, int rank, const int64_t *shape,
                                    void *data, const pk_wrap_params *params);

/* Makes a row-major host array of pinned memory, which the device reads and writes at full speed while the host goes
 * on. Its elements are unset, and pk_array_memory says where they are. */
PK_API pk_status pk_array_create_pinned(pk_array **array, pk_queue *queue, pk_dtype type, int rank,
                                        const int64_t *shape);

/* Set `size` before asking for this to be filled. */
typedef struct pk_array_memory_info {
    size_t size;
    void *memory;   /* the address of the element whose indices are all 0, or a cl_mem; for a sub-buffer, its parent */
    int64_t offset; /* bytes from a cl_mem's start to that element; 0 with an address */
    int32_t is_host;
    int32_t is_read_only;
    int64_t strides[PK_MAX_RANK]; /* in elements */
} pk_array_memory_info;

/* Says where an array's elements are, for work of your own in the queue's stream. Keep the array until that work is
 * queued. A view that strides cannot describe, being gathered or conjugated, is refused. */
PK_API pk_status pk_array_memory(pk_queue *queue, const pk_array *array, pk_array_memory_info *info);

#endif
