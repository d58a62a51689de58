#include "backends/opencl/kernels.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/devices.h"
#include "backends/opencl/nvidia.h"
#include "backends/opencl/pocl.h"
#include "core/base/interrupt.h"

typedef struct cl_built {
    cl_kernel kernel;
    pthread_mutex_t lock; /* setting arguments is not thread-safe */
    size_t group_size[3]; /* of the latest launch */
    bool was_large;
    cl_event latest; /* on a CPU: the latest launch */
    /* The arguments that the vendor has now, as its buffers and then its words; and `frees` when they were set. */
    pk_text arguments;
    uint64_t frees;
} cl_built;

static pk_status build_failure(const pk_cl_context *c, cl_program program, int32_t result) {
    size_t size = 0;
    pk_cl.GetProgramBuildInfo(program, c->device, PK_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        pk_cl.GetProgramBuildInfo(program, c->device, PK_CL_PROGRAM_BUILD_LOG, size, log, NULL);
    pk_set_error("OpenCL rejected generated code (error %d); please report this:\n%s", result, log ? log : "");
    free(log);
    return PK_ERROR_BACKEND;
}

static pk_status finish_program(const pk_cl_context *c, cl_program program, cl_kernel *kernel) {
    int32_t result = pk_cl.BuildProgram(program, 1, &c->device, c->build_options, NULL, NULL);
    if (result != 0)
        return build_failure(c, program, result);
    *kernel = pk_cl.CreateKernel(program, PK_ENTRY_POINT, &result);
    return pk_cl_check(result, "load a kernel");
}

/* A program has a place for each device of its context, and only ours is filled. */
static void fetch_binary(cl_program program, pk_text *binary) {
    enum { MOST_DEVICES = 64 };
    size_t sizes[MOST_DEVICES] = {0};
    char *places[MOST_DEVICES] = {0};
    uint32_t count = 0, ours = 0;
    if (pk_cl.GetProgramInfo(program, PK_CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL) || count > MOST_DEVICES ||
        pk_cl.GetProgramInfo(program, PK_CL_PROGRAM_BINARY_SIZES, count * sizeof sizes[0], sizes, NULL))
        return;
    while (ours < count && sizes[ours] == 0)
        ours++;
    if (ours == count || !(places[ours] = malloc(sizes[ours])))
        return;
    if (pk_cl.GetProgramInfo(program, PK_CL_PROGRAM_BINARIES, count * sizeof places[0], places, NULL) == 0)
        pk_text_add(binary, places[ours], sizes[ours]);
    free(places[ours]);
}

/* Any of OpenCL's unsigned answers, on a little-endian host; -1 if there is none. */
static int kernel_number(const pk_cl_context *c, cl_kernel kernel, uint32_t query) {
    uint64_t value = 0;
    const int32_t result = pk_cl.GetKernelWorkGroupInfo(kernel, c->device, query, sizeof value, &value, NULL);
    return result == 0 && value <= INT32_MAX ? (int)value : -1;
}

static pk_status make_kernel(const pk_cl_context *c, cl_program program, void **kernel, pk_kernel_limits *limits) {
    cl_built *made = calloc(1, sizeof *made);
    if (!made)
        return pk_out_of_memory();
    const pk_status status = finish_program(c, program, &made->kernel);
    if (status != PK_OK) {
        free(made);
        return status;
    }
    const int largest = kernel_number(c, made->kernel, PK_CL_KERNEL_WORK_GROUP_SIZE);
    *limits = (pk_kernel_limits){
        .max_group_size = largest > 0 ? largest : 1,
        .registers = -1,
        .local_bytes = kernel_number(c, made->kernel, PK_CL_KERNEL_LOCAL_MEM_SIZE),
        .spilled_bytes = c->is_cpu ? -1 : kernel_number(c, made->kernel, PK_CL_KERNEL_PRIVATE_MEM_SIZE),
    };
    pthread_mutex_init(&made->lock, NULL);
    *kernel = made;
    return PK_OK;
}

/* Builds the kernel again with the source's wish for residency, where the vendor allows. Else it stays as it is. */
static void grant_wish(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    pk_text wishing = {0};
    void *better;
    pk_kernel_limits own;
    if (pk_cl_add_wish(&wishing, binary, pk_cl_wished_groups(source)) &&
        pk_cl_load(context, &wishing, &better, &own) == PK_OK) {
        pk_cl_unload(context, *kernel);
        *kernel = better;
        *limits = own;
        pk_text_free(binary);
        *binary = wishing;
    } else {
        pk_text_free(&wishing);
    }
}

pk_status pk_cl_build(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    const pk_cl_context *c = context;
    int32_t result = 0;
    cl_program program = pk_cl.CreateProgramWithSource(c->context, 1, &source, NULL, &result);
    PK_TRY(pk_cl_check(result, "create a program"));
    const int turn = c->is_pocl ? pk_pocl_take_turn(source, PK_POCL_PATIENCE_MS) : PK_POCL_NO_TURN;
    const pk_status status = make_kernel(c, program, kernel, limits);
    const bool has_wish = status == PK_OK && !c->is_cpu && pk_cl_wished_groups(source) > 0;
    pk_text unwanted = {0}, *code = binary ? binary : &unwanted;
    if (has_wish || (status == PK_OK && binary))
        fetch_binary(program, code);
    pk_pocl_end_turn(turn);
    pk_cl.ReleaseProgram(program);
    if (has_wish)
        grant_wish(context, source, code, kernel, limits);
    pk_text_free(&unwanted);
    return status;
}

pk_status pk_cl_load(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits) {
    const pk_cl_context *c = context;
    const unsigned char *bytes = (const unsigned char *)binary->data;
    int32_t result = 0;
    cl_program program =
        pk_cl.CreateProgramWithBinary(c->context, 1, &c->device, &binary->length, &bytes, NULL, &result);
    PK_TRY(pk_cl_check(result, "load a binary"));
    const pk_status status = make_kernel(c, program, kernel, limits);
    pk_cl.ReleaseProgram(program);
    return status;
}

void pk_cl_unload(void *context, void *kernel) {
    cl_built *built = kernel;
    if (built->latest)
        pk_cl.ReleaseEvent(built->latest);
    pk_cl.ReleaseKernel(built->kernel);
    pk_text_free(&built->arguments);
    pthread_mutex_destroy(&built->lock);
    free(built);
}

/* PoCL compiles again, on a thread of its own, for each group size and for ranges above and below 65,535.
 * A process that exits meanwhile crashes inside LLVM, so such a launch is waited for. */
static bool compiles_at_launch(cl_built *built, const size_t *global, const size_t *local, bool is_launched) {
    const bool is_large = global[0] >= 65535 || global[1] >= 65535 || global[2] >= 65535;
    const bool is_new = memcmp(built->group_size, local, sizeof built->group_size) != 0 || is_large != built->was_large;
    if (is_launched) {
        memcpy(built->group_size, local, sizeof built->group_size);
        built->was_large = is_large;
    }
    return is_new;
}

/* An interrupt ends the wait, but not the launch, so that no operation is left half done. */
static pk_status finish_unless_interrupted(void *context, void *stream) {
    void *event;
    if (pk_is_interruptible() && pk_opencl_backend.event_record(context, stream, false, &event) == PK_OK) {
        const pk_status status = pk_poll(pk_opencl_backend.event_is_done, context, event, true);
        pk_cl.ReleaseEvent(event);
        if (status == PK_INTERRUPTED)
            return PK_OK;
    }
    return pk_opencl_backend.stream_wait(context, stream);
}

/* So that only compiling delays the start. */
static pk_status clear_the_way(void *context, cl_built *built, void *stream, const size_t *global,
                               const size_t *local) {
    pthread_mutex_lock(&built->lock);
    const bool compiles = compiles_at_launch(built, global, local, false);
    pthread_mutex_unlock(&built->lock);
    return compiles ? finish_unless_interrupted(context, stream) : PK_OK;
}

static double seconds_before_start(cl_event event) {
    uint64_t queued = 0, started = 0;
    pk_cl.GetEventProfilingInfo(event, PK_CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL);
    pk_cl.GetEventProfilingInfo(event, PK_CL_PROFILING_COMMAND_START, sizeof started, &started, NULL);
    return queued && started > queued ? (double)(started - queued) * 1e-9 : 0;
}

/* PoCL also aborts if two of its builds of one kernel run at once, so each launch follows the latest in any queue. The
 * kernel's lock is held. `compiling` gets the launch's event if it must be waited for. */
static int32_t enqueue_on_cpu(cl_built *built, void *stream, const size_t *global, const size_t *local,
                              cl_event *compiling) {
    const bool compiles = compiles_at_launch(built, global, local, true);
    cl_event event = NULL;
    const int32_t result =
        pk_cl.EnqueueNDRangeKernel(stream, built->kernel, 3, NULL, global, local, built->latest != NULL,
                                   built->latest ? &built->latest : NULL, &event);
    if (result != 0)
        return result;
    if (built->latest)
        pk_cl.ReleaseEvent(built->latest);
    built->latest = event;
    if (compiles)
        pk_cl.RetainEvent(*compiling = event);
    return pk_cl.Flush(stream);
}

/* Sets those that have changed. Once any memory has been freed, an equal handle may be another buffer. */
static int32_t set_arguments(const pk_cl_context *c, cl_built *built, const pk_dispatch *dispatch) {
    const size_t count = (size_t)dispatch->buffer_count, bytes = count * sizeof(cl_mem);
    const uint64_t frees = c->frees;
    const bool are_known = built->arguments.length == bytes + dispatch->word_bytes && built->frees == frees;
    const char *known = built->arguments.data;
    int32_t result = 0;
    if (!are_known || memcmp(known + bytes, dispatch->words, dispatch->word_bytes) != 0)
        result = pk_cl.SetKernelArg(built->kernel, count, dispatch->word_bytes, dispatch->words);
    for (size_t i = 0; i < count && result == 0; i++)
        if (!are_known || memcmp(known + i * sizeof(cl_mem), &dispatch->buffers[i], sizeof(cl_mem)) != 0)
            result = pk_cl.SetKernelArg(built->kernel, i, sizeof(cl_mem), &dispatch->buffers[i]);
    built->frees = frees;
    pk_text_clear(&built->arguments);
    if (result == 0) {
        pk_text_add(&built->arguments, dispatch->buffers, bytes);
        pk_text_add(&built->arguments, dispatch->words, dispatch->word_bytes);
    }
    return result;
}

pk_status pk_cl_launch(void *context, void *stream, void *kernel, pk_dispatch *dispatch) {
    cl_built *built = kernel;
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = dispatch->group_size[axis];
        global[axis] = local[axis] * dispatch->groups[axis];
    }
    if (((pk_cl_context *)context)->is_cpu)
        PK_TRY(clear_the_way(context, built, stream, global, local));
    pthread_mutex_lock(&built->lock);
    int32_t result = set_arguments(context, built, dispatch);
    cl_event compiling = NULL;
    if (result == 0)
        result = ((pk_cl_context *)context)->is_cpu
                     ? enqueue_on_cpu(built, stream, global, local, &compiling)
                     : pk_cl.EnqueueNDRangeKernel(stream, built->kernel, 3, NULL, global, local, 0, NULL, NULL);
    pthread_mutex_unlock(&built->lock);
    pk_status status = pk_cl_check(result, "launch a kernel");
    if (!compiling)
        return status;
    if (status == PK_OK)
        status = finish_unless_interrupted(context, stream);
    dispatch->compile_seconds += seconds_before_start(compiling);
    pk_cl.ReleaseEvent(compiling);
    return status;
}
