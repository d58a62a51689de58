#include "bindings/mpi/device_pointers.h"

#include <dlfcn.h>
#include <string.h>

enum { CUDA_POINTER_CONTEXT = 1 }; /* CU_POINTER_ATTRIBUTE_CONTEXT */

/* ISO C has no cast from dlsym's result to a function. */
static bool find_function(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

bool pk_mpi_takes_pointers(const char *backend) {
    static const char *const queries[][2] = {
        {"cuda", "MPIX_Query_cuda_support"}, /* Open MPI and MPICH */
        {"hip", "MPIX_Query_rocm_support"},  /* Open MPI */
        {"hip", "MPIX_Query_hip_support"},   /* MPICH */
    };
    for (size_t i = 0; i < PK_LENGTH(queries); i++) {
        int (*query)(void);
        if (strcmp(backend, queries[i][0]) == 0 && find_function(RTLD_DEFAULT, queries[i][1], &query) && query() == 1)
            return true;
    }
    return false;
}

static pk_status check_cuda(int result, const char *what) {
    return result == 0 ? PK_OK : pk_mpi_fail(PK_ERROR_BACKEND, "CUDA could not %s (%d)", what, result);
}

/* Memory knows its context, as stream 0 does not. */
static pk_status find_context_of(pk_mpi_context *context, pk_queue *queue, const pk_array *array) {
    pk_array_memory_info place = {.size = sizeof place};
    PK_TRY(pk_array_memory(queue, array, &place));
    /* The core has loaded the driver, and keeps it. This name finds it whatever its path was. */
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*ask)(void *answer, int attribute, uint64_t pointer) = NULL;
    const bool is_found = driver && find_function(driver, "cuPointerGetAttribute", &ask) &&
                          find_function(driver, "cuCtxPushCurrent_v2", &context->push) &&
                          find_function(driver, "cuCtxPopCurrent_v2", &context->pop);
    if (driver)
        dlclose(driver);
    if (!is_found)
        return pk_mpi_fail(PK_ERROR_UNSUPPORTED, "device pointers need CUDA's driver to be libcuda.so.1; "
                                                 "POLYKERN_MPI_DEVICE_POINTERS=0 does without them");
    return check_cuda(ask(&context->handle, CUDA_POINTER_CONTEXT, (uintptr_t)place.memory), "find the queue's context");
}

pk_status pk_mpi_context_find(pk_mpi_context *context, pk_queue *queue, const char *backend) {
    if (strcmp(backend, "hip") == 0)
        return PK_OK;
    if (strcmp(backend, "cuda") != 0)
        return pk_mpi_fail(PK_ERROR_UNSUPPORTED, "device pointers were asked for, but %s has none to give MPI",
                           backend);
    pk_array *probe;
    PK_TRY(pk_array_create(&probe, queue, PK_U8, PK_SHAPE(1), NULL));
    const pk_status status = find_context_of(context, queue, probe);
    pk_array_release(probe);
    return status;
}

pk_status pk_mpi_context_enter(const pk_mpi_context *context) {
    return context->handle ? check_cuda(context->push(context->handle), "make the queue's context current") : PK_OK;
}

void pk_mpi_context_leave(const pk_mpi_context *context) {
    void *popped;
    if (context->handle)
        context->pop(&popped);
}
