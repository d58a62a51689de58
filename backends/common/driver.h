/* One implementation of the seam for both CUDA and HIP, so that AMD users run the code that NVIDIA tests. */
#ifndef PK_COMMON_DRIVER_H
#define PK_COMMON_DRIVER_H

#include <stdlib.h>

#include "backends/backend.h"
#include "backends/common/driver_api.h"

typedef struct pk_gpu_context pk_gpu_context;

/* What differs between the two. */
typedef struct pk_gpu_driver {
    const char *name;
    pk_gpu_calls calls;
    pk_gpu_graph_calls graphs;
    bool has_graphs;
    pk_gpu_attributes attributes;
    const char *(*error_name)(pk_gpu_result result);
    /* Makes the device current for this thread, and puts back what the caller had. */
    pk_gpu_result (*enter)(const pk_gpu_context *context, intptr_t *previous);
    void (*leave)(const pk_gpu_context *context, intptr_t previous);
    pk_status (*compile)(const char *architecture, const char *source, pk_text *binary);
} pk_gpu_driver;

struct pk_gpu_context {
    const pk_gpu_driver *driver;
    int ordinal;
    void *native; /* CUDA's context */
    pk_traits traits;
    struct pk_blas_handle *idle_blas_handles;
};

/* Turns a vendor's result into a status and a message. `what` completes "could not ...". */
pk_status pk_gpu_check(const pk_gpu_driver *driver, pk_gpu_result result, const char *what);

/* The span of one primitive, with the device current. Each step runs only while `result` is 0. */
typedef struct pk_gpu_visit {
    const pk_gpu_context *context;
    const pk_gpu_calls *gpu;
    intptr_t previous;
    pk_gpu_result result;
    pk_gpu_capture_mode mode;
    bool entered, is_relaxed;
} pk_gpu_visit;

/* While any thread captures a graph, the vendor refuses to allocate, load or wait, and ruins that capture, unless the
 * calling thread has relaxed that rule. Only queuing work can do without. */
pk_gpu_visit pk_gpu_enter(const pk_gpu_context *context);
pk_gpu_visit pk_gpu_enter_to_queue(const pk_gpu_context *context);
pk_status pk_gpu_leave(pk_gpu_visit *visit, const char *what);

/* Releasing leaves this way: after a fault, or once the driver has shut down, there is nothing to report. */
void pk_gpu_leave_quietly(pk_gpu_visit *visit);

pk_status pk_gpu_count_devices(const pk_gpu_driver *driver, int *count);

/* Fills in everything but the architecture and the driver. */
pk_status pk_gpu_describe(const pk_gpu_driver *driver, int ordinal, pk_traits *traits);

pk_status pk_gpu_open(const pk_gpu_driver *driver, const pk_backend *backend, int ordinal, void *native,
                      void **context);

pk_status pk_rtc_compile(const pk_rtc_calls *rtc, const char *compiler, const char *source, int option_count,
                         const char *const *options, pk_text *binary);

pk_status pk_gpu_stream_create(void *context, void **stream);
void pk_gpu_stream_destroy(void *context, void *stream);
pk_status pk_gpu_stream_wait(void *context, void *stream);
pk_status pk_gpu_stream_follow(void *context, void *stream, void *event);
pk_status pk_gpu_event_record(void *context, void *stream, bool is_timed, void **event);
void pk_gpu_event_destroy(void *context, void *event);
pk_status pk_gpu_event_wait(void *context, void *event);
pk_status pk_gpu_event_is_done(void *context, void *event, bool *done);
pk_status pk_gpu_event_elapsed(void *context, void *start, void *end, double *seconds);
pk_status pk_gpu_allocate(void *context, size_t bytes, void **memory);
void pk_gpu_free(void *context, void *memory);
pk_status pk_gpu_adopt(void *context, pk_foreign_memory *foreign);
pk_status pk_gpu_pin(void *context, size_t bytes, void **handle, void **data);
void pk_gpu_unpin(void *context, void *handle, void *data);
pk_status pk_gpu_write(void *context, void *stream, void *memory, size_t offset, const void *data, size_t bytes);
pk_status pk_gpu_read(void *context, void *stream, void *memory, size_t offset, void *data, size_t bytes);
pk_status pk_gpu_copy(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                      size_t bytes);
pk_status pk_gpu_build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits);
pk_status pk_gpu_load(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits);
void pk_gpu_unload(void *context, void *kernel);
pk_status pk_gpu_resident_groups(void *context, void *kernel, int group_size, int *groups);
pk_status pk_gpu_launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch);
pk_status pk_gpu_capture_number_of(void *context, void *stream, uint64_t *number);
pk_status pk_gpu_graph_begin(void *context, void *stream);
pk_status pk_gpu_graph_end(void *context, void *stream, void **graph);
pk_status pk_gpu_graph_launch(void *context, void *stream, void *graph);
void pk_gpu_graph_destroy(void *context, void *graph);

#define PK_GPU_SHARED_ENTRIES \
    .is_native = true, .stream_create = pk_gpu_stream_create, .stream_destroy = pk_gpu_stream_destroy, \
    .stream_wait = pk_gpu_stream_wait, .stream_follow = pk_gpu_stream_follow, .event_record = pk_gpu_event_record, \
    .event_destroy = pk_gpu_event_destroy, .event_wait = pk_gpu_event_wait, .event_is_done = pk_gpu_event_is_done, \
    .event_elapsed = pk_gpu_event_elapsed, .allocate = pk_gpu_allocate, .free = pk_gpu_free, .write = pk_gpu_write, \
    .read = pk_gpu_read, .copy = pk_gpu_copy, .build = pk_gpu_build, .unload = pk_gpu_unload, \
    .resident_groups = pk_gpu_resident_groups, .launch = pk_gpu_launch, .adopt = pk_gpu_adopt, .pin = pk_gpu_pin, \
    .unpin = pk_gpu_unpin, .load = pk_gpu_load, .capture_number = pk_gpu_capture_number_of, \
    .graph_begin = pk_gpu_graph_begin, .graph_end = pk_gpu_graph_end, .graph_launch = pk_gpu_graph_launch, \
    .graph_destroy = pk_gpu_graph_destroy

#endif
