#include "core/runtime/gemm.h"

#include "core/base/dtype.h"
#include "core/runtime/profile.h"
#include "core/runtime/steps.h"

pk_status pk_gemm_open(pk_queue *queue, pk_dtype type, bool *is_there) {
    pk_device *device = queue->device;
    const pk_status status = device->backend->gemm_open(device->context, type);
    *is_there = status == PK_OK;
    if (status != PK_ERROR_UNAVAILABLE)
        return pk_device_note(device, status);
    pk_log(&queue->log, "einsum: does without the vendor's library: %s", pk_last_error());
    return PK_OK;
}

static int64_t bytes_moved(const pk_gemm *g) {
    const int64_t read = g->terms * (g->rows + g->columns) * pk_element_bytes(g->left.type),
                  written = g->rows * g->columns * pk_element_bytes(g->out.type);
    return g->batches * (read + written * (g->beta != 0 ? 2 : 1));
}

pk_status pk_gemm_run(pk_queue *queue, const pk_gemm *gemm, pk_buffer *const buffers[PK_GEMM_BUFFERS]) {
    pk_gemm words = *gemm;
    pk_buffer *used[PK_GEMM_BUFFERS];
    void *memory[PK_GEMM_BUFFERS];
    for (int i = 0; i < PK_GEMM_BUFFERS; i++) {
        used[i] = buffers[i];
        memory[i] = buffers[i]->memory;
    }
    const char *name = queue->device->backend->blas_name;
    pk_step step = {
        .used_count = PK_GEMM_BUFFERS,
        .used = used,
        .is_gemm = true,
        .name = name,
        .dispatch = {.buffer_count = PK_GEMM_BUFFERS, .buffers = memory, .words = &words, .word_bytes = sizeof words}};
    pk_route route;
    PK_TRY(pk_route_find(queue, &route));
    if (!pk_route_runs(&route))
        return pk_step_submit(queue, &route, &step);
    pk_profile_start(queue);
    const pk_status status = pk_step_submit(queue, &route, &step);
    pk_profile_transfer(queue, name, bytes_moved(gemm));
    return status;
}
