/* A matrix product by the vendor's library, as a step. */
#ifndef PK_RUNTIME_GEMM_H
#define PK_RUNTIME_GEMM_H

#include "core/runtime/memory.h"

/* Whether the queue may use such a library at all. It loads nothing. */
static inline bool pk_may_use_blas(const pk_queue *queue) {
    return queue->device->backend->gemm && queue->blas != PK_BLAS_OFF && !queue->is_checked;
}

/* Loads the library. That there is none for operands of this type is no failure. */
pk_status pk_gemm_open(pk_queue *queue, pk_dtype type, bool *is_there);

pk_status pk_gemm_run(pk_queue *queue, const pk_gemm *gemm, pk_buffer *const buffers[PK_GEMM_BUFFERS]);

#endif
