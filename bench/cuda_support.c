#include "bench/cuda_support.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/timing.h"

void check_cuda(int result, const char *call) {
    if (result != 0) {
        fprintf(stderr, "%s failed with %d\n", call, result);
        exit(1);
    }
}

void *on_device(const void *host, size_t bytes) {
    void *memory;
    CHECK(cudaMalloc(&memory, bytes));
    CHECK(host ? cudaMemcpy(memory, host, bytes, cudaMemcpyHostToDevice) : cudaMemset(memory, 0xff, bytes));
    return memory;
}

cudaLibrary_t compile_cuda(int ordinal, const char *source) {
    int major, minor;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
    CHECK(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
    char option[64];
    snprintf(option, sizeof option, "-arch=sm_%d%d", major, minor);
    nvrtcProgram program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, source, "peer.cu", 0, NULL, NULL));
    CHECK(nvrtcCompileProgram(program, 1, (const char *[]){option}));
    CHECK(nvrtcGetCUBINSize(program, &size));
    char *code = allocate(size);
    CHECK(nvrtcGetCUBIN(program, code));
    cudaLibrary_t library;
    CHECK(cudaLibraryLoadData(&library, code, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(nvrtcDestroyProgram(&program));
    free(code);
    return library;
}

double time_cuda(void (*call)(int number), int first, int count) {
    cudaEvent_t start, end;
    float milliseconds;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    call(first + count - 1);
    CHECK(cudaEventRecord(start, NULL));
    for (int i = 0; i < count; i++)
        call(first + i);
    CHECK(cudaEventRecord(end, NULL));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(end));
    return milliseconds * 1e-3;
}
