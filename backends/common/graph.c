/* Graphs on CUDA and HIP: noticing the caller's captures, and making our own. */
#include "backends/common/driver.h"

static const pk_gpu_graph_calls *graphs_of(const pk_gpu_context *context) {
    return context->driver->has_graphs ? &context->driver->graphs : NULL;
}

pk_status pk_gpu_capture_number_of(void *context, void *stream, uint64_t *number) {
    pk_gpu_capture_status state = 0;
    pk_gpu_capture_number id = 0;
    pk_gpu_visit v = pk_gpu_enter_to_queue(context);
    if (!v.result)
        v.result = v.gpu->is_capturing(stream, &state);
    if (!v.result && state && graphs_of(context))
        v.result = graphs_of(context)->capture_info(stream, &state, &id, NULL, NULL, NULL);
    *number = state ? id + 1 : 0;
    return pk_gpu_leave(&v, "use the stream");
}

pk_status pk_gpu_graph_begin(void *context, void *stream) {
    if (!graphs_of(context))
        return pk_fail(PK_ERROR_UNSUPPORTED, "this driver is too old for graphs");
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = graphs_of(context)->capture_begin(stream, PK_GPU_CAPTURE_RELAXED);
    return pk_gpu_leave(&v, "begin a graph");
}

pk_status pk_gpu_graph_end(void *context, void *stream, void **graph) {
    pk_gpu_graph captured = NULL;
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = graphs_of(context)->capture_end(stream, &captured);
    if (!v.result) {
        v.result = graphs_of(context)->instantiate(graph, captured, 0);
        graphs_of(context)->graph_destroy(captured);
    }
    return pk_gpu_leave(&v, "make a graph");
}

pk_status pk_gpu_graph_launch(void *context, void *stream, void *graph) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        v.result = graphs_of(context)->launch(graph, stream);
    return pk_gpu_leave(&v, "launch a graph");
}

void pk_gpu_graph_destroy(void *context, void *graph) {
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result)
        graphs_of(context)->destroy(graph);
    pk_gpu_leave_quietly(&v);
}
