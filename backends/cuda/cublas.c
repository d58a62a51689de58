#include "backends/cuda/cublas.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "backends/cuda/cublas_api.h"
#include "backends/cuda/toolkit.h"
#include "core/base/dtype.h"
#include "core/base/integer.h"

#define SYMBOL(field, cuda, hip, parameters) {#cuda, offsetof(pk_cublas_calls, field)},
static const pk_symbol symbols[] = {PK_CUBLAS_CALLS(SYMBOL)};

/* A handle's stream and workspace are set for each call, so a thread takes one for that long. */
typedef struct pk_blas_handle {
    pk_cublas_handle native;
    struct pk_blas_handle *next;
} pk_blas_handle;

static pk_cublas_calls cublas;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER; /* for every context's list */

/* From where cuBLAS beats our tiles on Hopper. With a shorter side they are bound by memory, and with less work by the
 * host. `reuse` is the multiply-adds that make up for copying one element. */
typedef struct lead {
    int64_t side;
    double work, reuse;
} lead;

static const lead in_f32 = {256, 0x1p30, 320}, in_f64 = {32, 0x1p26, 96}, in_halves = {16, 0x1p27, 32};
enum { LEAST_LONG_SIDE = 48 }; /* it has no good kernel for a batch of smaller matrices */

bool pk_cublas_is_faster(void *context, const pk_gemm *g, double copied) {
    const pk_dtype type = g->left.type;
    const lead *from = pk_is_half(type) ? &in_halves : pk_needs_f64(type) || g->may_use_tf32 ? &in_f64 : &in_f32;
    const double work = (double)g->batches * (double)g->rows * (double)g->columns * (double)g->terms;
    return pk_min(pk_min(g->rows, g->columns), g->terms) >= from->side &&
           pk_max(g->rows, g->columns) >= LEAST_LONG_SIDE && work >= from->work && work >= from->reuse * copied;
}

static pk_status bind(int driver_major) {
    static const char *const files[] = {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};
    void *library;
    PK_TRY(pk_toolkit_open(&library, "cublas", files, driver_major));
    return pk_library_bind(library, symbols, PK_LENGTH(symbols), &cublas);
}

/* It is looked for once. */
static pk_status load(int driver_major) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool was_sought;
    static char failure[1024];
    pthread_mutex_lock(&lock);
    if (!was_sought && bind(driver_major) != PK_OK)
        snprintf(failure, sizeof failure, "%s", pk_last_error());
    was_sought = true;
    pthread_mutex_unlock(&lock);
    if (failure[0])
        return pk_fail(pk_library_is_named("cublas") ? PK_ERROR_BACKEND : PK_ERROR_UNAVAILABLE, "cuBLAS: %s", failure);
    return PK_OK;
}

static pk_status check(pk_cublas_result result, const char *what) {
    return result == 0 ? PK_OK
                       : pk_fail(result == PK_CUBLAS_OUT_OF_MEMORY ? PK_ERROR_DEVICE_MEMORY : PK_ERROR_BACKEND,
                                 "cuBLAS could not %s: status %d", what, result);
}

static void give_back(pk_gpu_context *context, pk_blas_handle *handle) {
    pthread_mutex_lock(&idle_lock);
    handle->next = context->idle_blas_handles;
    context->idle_blas_handles = handle;
    pthread_mutex_unlock(&idle_lock);
}

/* The context must be current. */
static pk_status take(pk_gpu_context *context, pk_blas_handle **handle) {
    pthread_mutex_lock(&idle_lock);
    *handle = context->idle_blas_handles;
    if (*handle)
        context->idle_blas_handles = (*handle)->next;
    pthread_mutex_unlock(&idle_lock);
    if (*handle)
        return PK_OK;

    pk_blas_handle *made = malloc(sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const pk_cublas_result result = cublas.create(&made->native);
    if (result == 0)
        *handle = made;
    else
        free(made);
    return check(result, "start");
}

pk_status pk_cublas_open(pk_gpu_context *context, int driver_major, pk_dtype type) {
    const long capability = strtol(context->traits.architecture + strlen("sm_"), NULL, 10);
    if (capability < (type == PK_BF16 ? 80 : 50))
        return pk_fail(PK_ERROR_UNAVAILABLE, "cuBLAS has no %s on %s", pk_dtype_name(type), context->traits.name);
    PK_TRY(load(driver_major));
    pk_blas_handle *handle = NULL;
    pk_gpu_visit v = pk_gpu_enter(context);
    if (!v.result && take(context, &handle) == PK_OK)
        give_back(context, handle);
    PK_TRY(pk_gpu_leave(&v, "start cuBLAS"));
    return handle ? PK_OK : PK_ERROR_UNAVAILABLE;
}

static pk_cublas_type type_of(pk_dtype type) {
    static const pk_cublas_type types[] = {
        [PK_F16] = PK_CUBLAS_F16, [PK_BF16] = PK_CUBLAS_BF16, [PK_F32] = PK_CUBLAS_F32,
        [PK_F64] = PK_CUBLAS_F64, [PK_C64] = PK_CUBLAS_C64,   [PK_C128] = PK_CUBLAS_C128};
    return types[type];
}

/* Variables of NVIDIA's can make all but the strict form round to TF32. */
static pk_cublas_compute precision_of(const pk_gemm *gemm) {
    if (pk_needs_f64(gemm->left.type))
        return PK_CUBLAS_IN_F64;
    if (pk_is_half(gemm->left.type))
        return PK_CUBLAS_IN_F32;
    return gemm->may_use_tf32 ? PK_CUBLAS_IN_TF32 : PK_CUBLAS_STRICTLY_IN_F32;
}

static pk_cublas_operation operation_of(const pk_matrix *matrix) {
    return matrix->is_conjugated   ? PK_CUBLAS_ADJOINT
           : matrix->is_transposed ? PK_CUBLAS_TRANSPOSED
                                   : PK_CUBLAS_AS_IT_IS;
}

static void *start_of(void *memory, const pk_matrix *matrix) {
    return (char *)memory + matrix->offset * pk_element_bytes(matrix->type);
}

/* cuBLAS is column-major, so it makes the transpose, from the operands in the other order. */
static pk_cublas_result multiply(pk_cublas_handle handle, const pk_gemm *g, void *const *memory) {
    _Alignas(16) const double wide[2][2] = {{g->alpha}, {g->beta}}; /* real or complex */
    _Alignas(8) const float narrow[2][2] = {{(float)g->alpha}, {(float)g->beta}};
    const bool is_wide = pk_needs_f64(g->out.type);
    const pk_matrix *out = &g->out, *left = &g->left, *right = &g->right;
    return cublas.gemm(handle, operation_of(right), operation_of(left), (int)g->columns, (int)g->rows, (int)g->terms,
                       is_wide ? (const void *)wide[0] : narrow[0], start_of(memory[PK_GEMM_RIGHT], right),
                       type_of(right->type), (int)right->pitch, right->batch_stride,
                       start_of(memory[PK_GEMM_LEFT], left), type_of(left->type), (int)left->pitch, left->batch_stride,
                       is_wide ? (const void *)wide[1] : narrow[1], start_of(memory[PK_GEMM_OUT], out),
                       type_of(out->type), (int)out->pitch, out->batch_stride, (int)g->batches, precision_of(g),
                       PK_CUBLAS_ANY_ALGORITHM);
}

static pk_status run(pk_gpu_context *context, void *stream, const pk_gemm *gemm, void *const *memory) {
    pk_blas_handle *handle;
    PK_TRY(take(context, &handle));
    pk_cublas_result result = cublas.set_math(handle->native, PK_CUBLAS_NO_NARROW_PARTIALS);
    if (result == 0)
        result = cublas.set_stream(handle->native, stream);
    /* With a workspace of its own, it would allocate in a graph, and its results would depend on other streams. */
    if (result == 0)
        result = cublas.set_workspace(handle->native, memory[PK_GEMM_WORKSPACE], (size_t)gemm->workspace_bytes);
    if (result == 0)
        result = multiply(handle->native, gemm, memory);
    give_back(context, handle);
    return check(result, "multiply");
}

/* cuBLAS loads each kernel when it is first needed, so this is more than queuing. */
pk_status pk_cublas_gemm(void *context, void *stream, const pk_gemm *gemm, void *const *memory) {
    pk_gpu_visit v = pk_gpu_enter(context);
    const pk_status status = v.result ? PK_OK : run(context, stream, gemm, memory);
    PK_TRY(pk_gpu_leave(&v, "call cuBLAS"));
    return status;
}

void pk_cublas_close(pk_gpu_context *context) {
    pk_gpu_visit v = pk_gpu_enter(context);
    for (pk_blas_handle *handle; (handle = context->idle_blas_handles); free(handle)) {
        context->idle_blas_handles = handle->next;
        if (!v.result)
            cublas.destroy(handle->native);
    }
    pk_gpu_leave_quietly(&v);
}
