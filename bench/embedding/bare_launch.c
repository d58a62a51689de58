#include "bench/embedding/bare_launch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/embedding/tiny_calls.h"

typedef void any_function(void);

static any_function *vendors(const bare_launch *bare, const char *name) {
    const union {
        void *address;
        any_function *function;
    } found = {bare->library ? dlsym(bare->library, name) : NULL};
    if (!found.address) {
        fprintf(stderr, "%s was not found\n", name);
        exit(1);
    }
    return found.function;
}

#define VENDORS(result, name, ...) ((result(*)(__VA_ARGS__))vendors(bare, #name))

static void check_vendor(bool has_failed) {
    if (has_failed) {
        fputs("the bare launch failed\n", stderr);
        exit(1);
    }
}

/* The context is current only meanwhile, so that Polykern's calls get no help from that. */
static double time_bare_cuda(void *state, int first, int count) {
    bare_launch *bare = state;
    typedef int launch_function(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
                                void **, void **);
    launch_function *launch = (launch_function *)vendors(bare, "cuLaunchKernel");
    check_vendor(VENDORS(int, cuCtxPushCurrent_v2, void *)(bare->context));
    const double start = now();
    for (int i = 0; i < count * TINY_CALLS; i++)
        check_vendor(launch(bare->kernel, 1, 1, 1, TINY, 1, 1, 0, bare->stream, NULL, NULL));
    must(pk_queue_wait(bare->queue));
    const double seconds = (now() - start) / TINY_CALLS;
    check_vendor(VENDORS(int, cuCtxPopCurrent_v2, void **)(&bare->context));
    return seconds;
}

static void load_bare_cuda(bare_launch *bare) {
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry nothing() { ret; }\n";
    void *module = NULL;
    bare->library = dlopen("libcuda.so.1", RTLD_NOW);
    check_vendor(VENDORS(int, cuStreamGetCtx, void *, void **)(bare->stream, &bare->context) ||
                 VENDORS(int, cuCtxPushCurrent_v2, void *)(bare->context) ||
                 VENDORS(int, cuModuleLoadData, void **, const void *)(&module, ptx) ||
                 VENDORS(int, cuModuleGetFunction, void **, void *, const char *)(&bare->kernel, module, "nothing") ||
                 VENDORS(int, cuCtxPopCurrent_v2, void **)(&bare->context));
    bare->timer = time_bare_cuda;
}

static double time_bare_opencl(void *state, int first, int count) {
    const bare_launch *bare = state;
    typedef int enqueue_function(void *, void *, unsigned, const size_t *, const size_t *, const size_t *, unsigned,
                                 const void *, void *);
    enqueue_function *enqueue = (enqueue_function *)vendors(bare, "clEnqueueNDRangeKernel");
    const size_t items = TINY;
    const double start = now();
    for (int i = 0; i < count * TINY_CALLS; i++)
        check_vendor(enqueue(bare->stream, bare->kernel, 1, NULL, &items, &items, 0, NULL, NULL));
    must(pk_queue_wait(bare->queue));
    return (now() - start) / TINY_CALLS;
}

static void load_bare_opencl(bare_launch *bare) {
    enum { QUEUE_CONTEXT = 0x1090 };
    const char *source = "kernel void nothing(void) {}", *named = getenv("POLYKERN_OPENCL_LIBRARY");
    bare->library = dlopen(named && *named ? named : "libOpenCL.so.1", RTLD_NOW);
    check_vendor(VENDORS(int, clGetCommandQueueInfo, void *, unsigned, size_t, void *,
                         size_t *)(bare->stream, QUEUE_CONTEXT, sizeof bare->context, &bare->context, NULL));
    void *program = VENDORS(void *, clCreateProgramWithSource, void *, unsigned, const char **, const size_t *,
                            int *)(bare->context, 1, &source, NULL, NULL);
    check_vendor(!program || VENDORS(int, clBuildProgram, void *, unsigned, const void *, const char *, any_function *,
                                     void *)(program, 0, NULL, "", NULL, NULL));
    bare->kernel = VENDORS(void *, clCreateKernel, void *, const char *, int *)(program, "nothing", NULL);
    check_vendor(!bare->kernel);
    bare->timer = time_bare_opencl;
}

bare_launch load_bare_launch(const char *backend) {
    bare_launch bare = {0};
    must(pk_queue_create(&bare.queue, NULL) || pk_queue_stream(bare.queue, &bare.stream));
    if (strcmp(backend, "cuda") == 0)
        load_bare_cuda(&bare);
    else if (strcmp(backend, "opencl") == 0)
        load_bare_opencl(&bare);
    return bare;
}
