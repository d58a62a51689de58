/* Each piece of queued work gets a ticket. A stream's work is known to be over up to the ticket that was waited for. */
#include <string.h>

#include "core/runtime/queue.h"
#include "tests/support/faults.h"

enum { MOST_HANDLES = 4096, MOST_KERNELS = 512 };

typedef struct progress {
    const void *handle, *stream;
    int64_t ticket;
} progress;

/* For a stream, what is over; for an event, what it covers; for memory, its last use in each stream; for an adopted
 * handle, how often it is held. */
typedef struct ledger {
    progress items[MOST_HANDLES];
    int count;
} ledger;

typedef struct shared_kernel {
    uint64_t source;
    void *kernel;
    pk_kernel_limits limits;
} shared_kernel;

pk_status backend_fault;
bool shares_kernels;
const char *backend_mistake;

static const pk_backend *real;
static pk_device *wrapped;
static ledger streams, events, uses, adopted;
static int64_t last_ticket, resources;
static shared_kernel kernels[MOST_KERNELS];
static int kernel_count;
static void *spare_streams[4]; /* Rusticl keeps megabytes for each stream that has run a kernel which still exists */
static int spare_count;

#define MAY_FAIL() \
    if (strikes(&backend_faults)) \
    return pk_fail(backend_fault, "a planted fault in %s", __func__)

/* With NULL for the stream, that of any. */
static progress *entry_for(ledger *l, const void *handle, const void *stream) {
    for (int i = 0; i < l->count; i++)
        if (l->items[i].handle == handle && (!stream || l->items[i].stream == stream))
            return &l->items[i];
    assert_true(l->count < MOST_HANDLES);
    l->items[l->count] = (progress){handle, stream, 0};
    return &l->items[l->count++];
}

static void strike_out(ledger *l, const void *handle) {
    for (int i = l->count - 1; i >= 0; i--)
        if (l->items[i].handle == handle)
            l->items[i] = l->items[--l->count];
}

static bool is_over(const progress *p) {
    return p->ticket <= entry_for(&streams, p->stream, NULL)->ticket;
}

static void use(const void *memory, const void *stream) {
    entry_for(&uses, memory, stream)->ticket = ++last_ticket;
}

void check_is_idle(const void *memory) {
    for (int i = 0; i < uses.count; i++)
        if (uses.items[i].handle == memory && !is_over(&uses.items[i]) && !wrapped->is_lost)
            backend_mistake = "memory was given back while queued work may use it";
    strike_out(&uses, memory);
}

int64_t live_resources(void) {
    return resources;
}

static pk_status made(pk_status status) {
    resources += status == PK_OK;
    return status;
}

static pk_status stream_create(void *context, void **stream) {
    MAY_FAIL();
    if (spare_count == 0)
        return made(real->stream_create(context, stream));
    *stream = spare_streams[--spare_count];
    return made(PK_OK);
}

/* The library must not count on this wait. */
static void stream_destroy(void *context, void *stream) {
    real->stream_wait(context, stream);
    if (spare_count < LENGTH(spare_streams))
        spare_streams[spare_count++] = stream;
    else
        real->stream_destroy(context, stream);
    resources--;
}

static pk_status stream_wait(void *context, void *stream) {
    const pk_status status = real->stream_wait(context, stream);
    MAY_FAIL();
    entry_for(&streams, stream, NULL)->ticket = last_ticket;
    return status;
}

static pk_status stream_follow(void *context, void *stream, void *event) {
    MAY_FAIL();
    return real->stream_follow(context, stream, event);
}

static pk_status event_record(void *context, void *stream, bool is_timed, void **event) {
    MAY_FAIL();
    PK_TRY(made(real->event_record(context, stream, is_timed, event)));
    entry_for(&events, *event, stream)->ticket = last_ticket;
    return PK_OK;
}

static void event_destroy(void *context, void *event) {
    strike_out(&events, event);
    real->event_destroy(context, event);
    resources--;
}

static pk_status event_wait(void *context, void *event) {
    const pk_status status = real->event_wait(context, event);
    MAY_FAIL();
    const progress *covered = entry_for(&events, event, NULL);
    if (!is_over(covered))
        entry_for(&streams, covered->stream, NULL)->ticket = covered->ticket;
    return status;
}

static pk_status event_is_done(void *context, void *event, bool *done) {
    MAY_FAIL();
    *done = is_over(entry_for(&events, event, NULL));
    return PK_OK;
}

static pk_status event_elapsed(void *context, void *start, void *end, double *seconds) {
    MAY_FAIL();
    return real->event_elapsed(context, start, end, seconds);
}

static pk_status allocate(void *context, size_t bytes, void **memory) {
    MAY_FAIL();
    return made(real->allocate(context, bytes, memory));
}

static void free_memory(void *context, void *memory) {
    progress *borrowings = entry_for(&adopted, memory, NULL);
    if (borrowings->ticket-- == 0) { /* a vendor counts the uses of a handle itself */
        check_is_idle(memory);
        strike_out(&adopted, memory);
    }
    real->free(context, memory);
    resources--;
}

static pk_status adopt(void *context, pk_foreign_memory *foreign) {
    MAY_FAIL();
    PK_TRY(real->adopt(context, foreign));
    if (wrapped->description.traits.has_addresses)
        return PK_OK;
    entry_for(&adopted, foreign->memory, NULL)->ticket++;
    return made(PK_OK);
}

static pk_status pin(void *context, size_t bytes, void **handle, void **data) {
    MAY_FAIL();
    return made(real->pin(context, bytes, handle, data));
}

static void unpin(void *context, void *handle, void *data) {
    check_is_idle(data);
    real->unpin(context, handle, data);
    resources--;
}

static pk_status write_to(void *context, void *stream, void *memory, size_t offset, const void *data, size_t bytes) {
    MAY_FAIL();
    use(memory, stream), use(data, stream);
    return real->write(context, stream, memory, offset, data, bytes);
}

static pk_status read_from(void *context, void *stream, void *memory, size_t offset, void *data, size_t bytes) {
    MAY_FAIL();
    use(memory, stream), use(data, stream);
    return real->read(context, stream, memory, offset, data, bytes);
}

static pk_status copy(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                      size_t bytes) {
    MAY_FAIL();
    use(to, stream), use(from, stream);
    return real->copy(context, stream, to, to_offset, from, from_offset, bytes);
}

static pk_status build_once(void *context, const char *source, void **kernel, pk_kernel_limits *limits) {
    const uint64_t hash = pk_hash(source, strlen(source));
    shared_kernel *k = kernels;
    while (k < kernels + kernel_count && k->source != hash)
        k++;
    if (k == kernels + kernel_count) {
        assert_true(kernel_count++ < MOST_KERNELS);
        const bool was_armed = allocation_faults.is_armed;
        allocation_faults.is_armed = false;
        k->source = hash;
        OK(real->build(context, source, NULL, &k->kernel, &k->limits));
        allocation_faults.is_armed = was_armed;
    }
    *kernel = k->kernel;
    *limits = k->limits;
    return PK_OK;
}

static pk_status build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    MAY_FAIL();
    return made(shares_kernels ? build_once(context, source, kernel, limits)
                               : real->build(context, source, binary, kernel, limits));
}

static pk_status load(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    MAY_FAIL();
    return made(real->load(context, binary, kernel, limits));
}

static void unload(void *context, void *kernel) {
    if (!shares_kernels)
        real->unload(context, kernel);
    resources--;
}

static pk_status resident_groups(void *context, void *kernel, int group_size, int *groups) {
    MAY_FAIL();
    return real->resident_groups(context, kernel, group_size, groups);
}

static void *graph_stream; /* whose work is not run */

static pk_status launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch) {
    MAY_FAIL();
    for (int i = 0; i < dispatch->buffer_count && stream != graph_stream; i++)
        use(dispatch->buffers[i], stream);
    return real->launch(context, stream, kernel, dispatch);
}

static pk_status capture_number(void *context, void *stream, uint64_t *number) {
    MAY_FAIL();
    return real->capture_number(context, stream, number);
}

static pk_status graph_begin(void *context, void *stream) {
    MAY_FAIL();
    graph_stream = stream;
    return real->graph_begin(context, stream);
}

static pk_status graph_end(void *context, void *stream, void **graph) {
    graph_stream = NULL;
    PK_TRY(real->graph_end(context, stream, graph));
    if (!strikes(&backend_faults))
        return made(PK_OK);
    real->graph_destroy(context, *graph);
    return pk_fail(backend_fault, "a planted fault in %s", __func__);
}

static pk_status graph_launch(void *context, void *stream, void *graph) {
    MAY_FAIL();
    use(graph, stream);
    return real->graph_launch(context, stream, graph);
}

static void graph_destroy(void *context, void *graph) {
    check_is_idle(graph);
    real->graph_destroy(context, graph);
    resources--;
}

static pk_status gemm(void *context, void *stream, const pk_gemm *product, void *const *memory) {
    MAY_FAIL();
    return real->gemm(context, stream, product, memory);
}

void wrap_backend(void) {
    static pk_backend faulty;
    uses.count = streams.count = 0;
    if (real)
        return;
    wrapped = q->device;
    real = wrapped->backend;
    faulty = *real;
#define WRAP(name) faulty.name = real->name ? (name) : NULL
    WRAP(stream_create), WRAP(stream_destroy), WRAP(stream_wait), WRAP(stream_follow);
    WRAP(event_record), WRAP(event_destroy), WRAP(event_wait), WRAP(event_is_done), WRAP(event_elapsed);
    WRAP(allocate), WRAP(adopt), WRAP(pin), WRAP(unpin), WRAP(copy);
    WRAP(build), WRAP(load), WRAP(unload), WRAP(resident_groups), WRAP(launch), WRAP(gemm);
    WRAP(capture_number), WRAP(graph_begin), WRAP(graph_end), WRAP(graph_launch), WRAP(graph_destroy);
    faulty.free = free_memory;
    faulty.write = write_to;
    faulty.read = read_from;
    wrapped->backend = &faulty;
}
