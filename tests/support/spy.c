#include "tests/support/spy.h"

#include <string.h>

#include "core/runtime/queue.h"

spied spy;
static const pk_backend *real;

static pk_status allocate(void *context, size_t bytes, void **memory) {
    spy.allocations++;
    return real->allocate(context, bytes, memory);
}

static void free_memory(void *context, void *memory) {
    spy.frees++;
    real->free(context, memory);
}

static pk_status build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    spy.builds++;
    return real->build(context, source, binary, kernel, limits);
}

static pk_status load(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    spy.builds++;
    return real->load(context, binary, kernel, limits);
}

static pk_status stream_wait(void *context, void *stream) {
    spy.waits++;
    return real->stream_wait(context, stream);
}

static pk_status stream_follow(void *context, void *stream, void *event) {
    spy.follows++;
    return real->stream_follow(context, stream, event);
}

static pk_status event_wait(void *context, void *event) {
    spy.waits++;
    spy.holds_events = false;
    return real->event_wait(context, event);
}

static pk_status event_is_done(void *context, void *event, bool *done) {
    *done = false;
    return spy.holds_events ? PK_OK : real->event_is_done(context, event, done);
}

static pk_status launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch) {
    spy.launches++;
    return spy.pretended_capture ? PK_OK : real->launch(context, stream, kernel, dispatch);
}

static pk_status graph_launch(void *context, void *stream, void *graph) {
    spy.graph_launches++;
    return real->graph_launch(context, stream, graph);
}

static pk_status capture_number(void *context, void *stream, uint64_t *number) {
    *number = spy.pretended_capture;
    return *number || !real->capture_number ? PK_OK : real->capture_number(context, stream, number);
}

static bool capture_watch(void *context, void *stream, atomic_bool *is_over) {
    if (!spy.pretended_capture)
        return real->capture_watch && real->capture_watch(context, stream, is_over);
    spy.graph_is_over = is_over;
    return true;
}

void start_spying(void) {
    static pk_backend spying;
    memset(&spy, 0, sizeof spy);
    if (real)
        return;
    real = q->device->backend;
    spying = *real;
    spying.allocate = allocate;
    spying.free = free_memory;
    spying.build = build;
    spying.load = load;
    spying.stream_wait = stream_wait;
    spying.stream_follow = stream_follow;
    spying.event_wait = event_wait;
    spying.event_is_done = event_is_done;
    spying.launch = launch;
    spying.graph_launch = graph_launch;
    spying.capture_number = capture_number;
    spying.capture_watch = capture_watch;
    q->device->backend = &spying;
}
