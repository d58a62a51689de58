/* Copies that leave the device: to and from the host without waiting, and to another device. Each moves one run of
 * bytes, and pk_run_copy on the device does whatever else the two views need. */
#include <polykern/queue.h>

#include "core/base/integer.h"
#include "core/layout/pack.h"
#include "core/ops/transfer.h"
#include "core/runtime/event.h"
#include "core/runtime/move.h"

/* Large enough to hide two waits, and small beside any host's memory. */
enum { PIECE_BYTES = 16 << 20 };

/* Scratch that is laid out as the array would be if it had no gaps. */
static pk_status make_twin(pk_array *twin, pk_queue *queue, const pk_array *array, int64_t *bytes) {
    *bytes = pk_layout_pack(&twin->layout, &array->layout);
    return pk_buffer_scratch(&twin->buffer, queue, *bytes);
}

static pk_status refuse_holes(const pk_array *in) {
    if (pk_layout_has_holes(&in->layout))
        return pk_fail(PK_ERROR_ARGUMENT,
                       "in is picked by an index set, which stays on its device; copy it there first");
    return PK_OK;
}

static pk_status copy_async(pk_queue *queue, const pk_array *out, const pk_array *in) {
    PK_TRY(pk_queue_ready(queue));
    PK_TRY(pk_array_check_any(queue, "out", out));
    PK_TRY(pk_array_check_any(queue, "in", in));
    if (out->buffer->is_host && in->buffer->is_host)
        return pk_fail(PK_ERROR_ARGUMENT, "both arrays are on the host, but one must be on the device");
    if (!out->buffer->is_host && !in->buffer->is_host)
        return pk_run_copy(queue, out, in);
    const pk_array *host = out->buffer->is_host ? out : in;
    pk_array twin;
    int64_t bytes = pk_layout_pack(&twin.layout, &host->layout);
    if (bytes > 0 && !pk_layout_is_packed(&host->layout))
        return pk_fail(PK_ERROR_ARGUMENT, "%s is a host view with gaps or out of order, which only pk_copy can move",
                       host == out ? "out" : "in");
    PK_TRY(pk_check_copy(out, in, "in")); /* before anything that reads the host's memory is queued */
    PK_TRY(pk_array_check_output("out", out));
    if (pk_layouts_match(&out->layout, &in->layout))
        return pk_buffer_copy(queue, out->buffer, pk_byte_offset(out), in->buffer, pk_byte_offset(in), bytes);

    PK_TRY(make_twin(&twin, queue, host, &bytes));
    if (host == in) {
        PK_TRY(pk_buffer_copy(queue, twin.buffer, 0, in->buffer, pk_byte_offset(in), bytes));
        return pk_run_copy(queue, out, &twin);
    }
    PK_TRY(refuse_holes(in));
    PK_TRY(pk_run_copy(queue, &twin, in));
    return pk_buffer_copy(queue, out->buffer, pk_byte_offset(out), twin.buffer, 0, bytes);
}

pk_status pk_copy_async(pk_queue *queue, pk_array *out, const pk_array *in) {
    return pk_queue_finish(queue, __func__, copy_async(queue, out, in));
}

static pk_status relay(pk_queue *to_queue, const pk_array *to, pk_queue *from_queue, const pk_array *from,
                       int64_t bytes) {
    void *piece = pk_host_scratch(to_queue, (size_t)pk_min(bytes, PIECE_BYTES));
    if (!piece)
        return PK_ERROR_HOST_MEMORY;
    for (int64_t done = 0; done < bytes; done += PIECE_BYTES) {
        const int64_t length = pk_min(bytes - done, PIECE_BYTES);
        PK_TRY(pk_buffer_read(from->buffer, from_queue, pk_byte_offset(from) + done, piece, length));
        if (done == 0) /* what the source's queue has to report, before anything is written */
            PK_TRY(pk_queue_report(from_queue));
        PK_TRY(pk_buffer_write(to->buffer, to_queue, pk_byte_offset(to) + done, piece, length));
    }
    return PK_OK;
}

static pk_status copy_across(pk_queue *out_queue, const pk_array *out, pk_queue *in_queue, const pk_array *in) {
    PK_TRY(pk_queue_may_wait(out_queue, "a copy between devices"));
    PK_TRY(pk_queue_may_wait(in_queue, "a copy between devices"));
    PK_TRY(pk_check_copy(out, in, "in"));
    PK_TRY(pk_array_check_output("out", out));
    PK_TRY(pk_check_element_type(out_queue, in->layout.type));
    PK_TRY(refuse_holes(in));
    pk_array source, target;
    int64_t bytes = pk_layout_pack(&source.layout, &in->layout);
    if (pk_layout_is_packed(&in->layout)) {
        source = *in;
    } else {
        PK_TRY(make_twin(&source, in_queue, in, &bytes));
        pk_array distinct = source, given = *in;
        pk_layout_drop_repeats(&distinct.layout);
        pk_layout_drop_repeats(&given.layout);
        PK_TRY(pk_run_copy(in_queue, &distinct, &given));
    }
    int64_t distance;
    const bool is_direct = pk_layouts_match(&out->layout, &source.layout) &&
                           !(out->buffer->is_host && pk_buffers_meet(out->buffer, source.buffer, &distance));
    if (!is_direct)
        PK_TRY(make_twin(&target, out_queue, &source, &bytes));
    PK_TRY(relay(out_queue, is_direct ? out : &target, in_queue, &source, bytes));
    if (!is_direct)
        PK_TRY(pk_run_copy(out_queue, out, &target));
    PK_TRY(pk_queue_sync(out_queue));
    return pk_queue_report(out_queue);
}

static pk_status copy_between(pk_queue *out_queue, const pk_array *out, pk_queue *in_queue, const pk_array *in) {
    PK_TRY(pk_queue_ready(out_queue));
    PK_TRY(pk_queue_ready(in_queue));
    PK_TRY(pk_array_check_any(out_queue, "out", out));
    PK_TRY(pk_array_check_any(in_queue, "in", in));
    if (out_queue->device != in_queue->device)
        return copy_across(out_queue, out, in_queue, in);
    uint64_t out_capture, in_capture;
    PK_TRY(pk_queue_capture_number(out_queue, &out_capture));
    PK_TRY(pk_queue_capture_number(in_queue, &in_capture));
    if (in_queue != out_queue && (in_queue->recording || out_queue->recording || in_capture != out_capture))
        return pk_fail(PK_ERROR_CAPTURE,
                       "two queues cannot be ordered while one is recorded, or captured without the other");
    PK_TRY(pk_queue_after_queue(out_queue, in_queue));
    PK_TRY(pk_run_copy(out_queue, out, in));
    return pk_queue_after_queue(in_queue, out_queue);
}

pk_status pk_copy_between(pk_queue *out_queue, pk_array *out, pk_queue *in_queue, const pk_array *in) {
    const pk_status status = pk_queue_finish(out_queue, __func__, copy_between(out_queue, out, in_queue, in));
    if (in_queue == out_queue)
        return status;
    return pk_queue_finish(in_queue, status == PK_OK ? __func__ : NULL, status);
}
