#include "tests/support/pretend.h"

#include <inttypes.h>

enum { ALLOCATION_BITS = 36, MOST_DEVICES = 32 };

static pk_description described;
static _Atomic uintptr_t allocation_count, kernel_count;
static uintptr_t first_traced;
static pk_text *trace;

static void *as_handle(uintptr_t number) {
    return (void *)number; /* NOLINT(performance-no-int-to-ptr): it is never followed */
}

static pk_status describe(int ordinal, pk_description *description) {
    *description = described;
    return PK_OK;
}

static pk_status open_device(const pk_stream_home *home, void **context) {
    *context = &described;
    return PK_OK;
}

static pk_status create_stream(void *context, void **stream) {
    return open_device(NULL, stream);
}

static pk_status record(void *context, void *stream, bool is_timed, void **event) {
    return open_device(NULL, event);
}

static pk_status wait_for(void *context, void *thing) {
    return PK_OK;
}

static pk_status follow(void *context, void *stream, void *event) {
    return PK_OK;
}

static pk_status say_done(void *context, void *event, bool *done) {
    *done = true;
    return PK_OK;
}

static void forget(void *context, void *thing) {
}

static pk_status allocate(void *context, size_t bytes, void **memory) {
    *memory = as_handle(++allocation_count << ALLOCATION_BITS);
    return PK_OK;
}

static pk_status adopt(void *context, pk_foreign_memory *foreign) {
    return PK_OK;
}

static pk_status write_nothing(void *context, void *stream, void *memory, size_t offset, const void *data,
                               size_t bytes) {
    return PK_OK;
}

static pk_status build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    *kernel = as_handle(++kernel_count);
    *limits = (pk_kernel_limits){.max_group_size = 1024};
    return PK_OK;
}

static void trace_memory(const void *memory) {
    const uintptr_t address = (uintptr_t)memory;
    if (address >= first_traced)
        pk_text_print(trace, " scratch+%" PRIxPTR, address - first_traced);
    else
        pk_text_print(trace, " %p", memory);
}

static pk_status copy(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                      size_t bytes) {
    if (!trace)
        return PK_OK;
    trace_memory(to);
    trace_memory(from);
    pk_text_print(trace, " copy of %zu from %zu to %zu\n", bytes, from_offset, to_offset);
    return PK_OK;
}

static pk_status launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch) {
    if (!trace)
        return PK_OK;
    pk_text_print(trace, "kernel %p", kernel);
    for (int axis = 0; axis < 3; axis++)
        pk_text_print(trace, " %" PRIu32 "x%" PRIu32, dispatch->groups[axis], dispatch->group_size[axis]);
    for (int i = 0; i < dispatch->buffer_count; i++)
        trace_memory(dispatch->buffers[i]);
    for (size_t i = 0; i < dispatch->word_bytes / sizeof(uint64_t); i++)
        pk_text_print(trace, " %" PRIx64, ((const uint64_t *)dispatch->words)[i]);
    pk_text_print(trace, "\n");
    return PK_OK;
}

const pk_backend pretend_backend = {
    .name = "pretend",
    .describe = describe,
    .open = open_device,
    .stream_create = create_stream,
    .stream_destroy = forget,
    .stream_wait = wait_for,
    .stream_follow = follow,
    .event_record = record,
    .event_wait = wait_for,
    .event_is_done = say_done,
    .event_destroy = forget,
    .allocate = allocate,
    .free = forget,
    .adopt = adopt,
    .write = write_nothing,
    .copy = copy,
    .build = build,
    .unload = forget,
    .launch = launch,
};

pk_status open_pretended(pk_queue **queue, const char *backend, bool is_cpu) {
    static pk_device devices[MOST_DEVICES]; /* a device lasts as long as the process */
    static int count;
    if (count == MOST_DEVICES)
        return pk_fail(PK_ERROR_LIMIT, "there are too many pretended devices");
    PK_TRY(pk_backend_find(backend)->describe_target(NULL, &described));
    described.traits.is_cpu = is_cpu;
    described.traits.compute_units = is_cpu ? 8 : 128;
    described.traits.memory = described.traits.largest_allocation = INT64_C(1) << (ALLOCATION_BITS - 1);
    PK_TRY(pk_device_init(&devices[count], &pretend_backend, 0));
    return pk_queue_open(queue, &devices[count++]);
}

void trace_into(pk_text *text) {
    trace = text;
    first_traced = (allocation_count + 1) << ALLOCATION_BITS;
}
