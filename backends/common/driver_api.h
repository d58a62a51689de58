/* The calls that the CUDA driver and the HIP runtime have in common, and those of NVRTC and hipRTC.
 * They are declared here so that no SDK is needed; tests/vendor checks them against the real headers.
 *
 * Each list names, for every call: our field, CUDA's symbol, HIP's symbol, and the parameters. */
#ifndef PK_COMMON_DRIVER_API_H
#define PK_COMMON_DRIVER_API_H

#include <stddef.h>
#include <stdint.h>

#ifndef PK_REAL_VENDOR_TYPES
typedef int pk_gpu_result, pk_gpu_device, pk_gpu_attribute, pk_gpu_function_attribute, pk_rtc_result;
typedef int pk_gpu_pointer_attribute, pk_gpu_capture_status, pk_gpu_capture_mode;
typedef void *pk_gpu_stream, *pk_gpu_event, *pk_gpu_module, *pk_gpu_function, *pk_rtc_program;
typedef void *pk_gpu_graph, *pk_gpu_graph_node, *pk_gpu_ready_graph;
typedef uint64_t pk_gpu_capture_number;
typedef char *pk_gpu_address; /* a 64-bit integer to CUDA, a pointer to HIP */
typedef const void *pk_gpu_host_source;
typedef const char *const *pk_rtc_strings;
#endif

/* Our name, the value, CUDA's name, HIP's name. */
#define PK_GPU_CONSTANTS(X) \
    X(PK_GPU_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory) \
    X(PK_GPU_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice) \
    X(PK_GPU_BAD_MEMORY, 214, CUDA_ERROR_ECC_UNCORRECTABLE, hipErrorECCNotCorrectable) \
    X(PK_GPU_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady) \
    X(PK_GPU_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress) \
    X(PK_GPU_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut) \
    X(PK_GPU_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure) \
    X(PK_GPU_FIRST_CAPTURE_ERROR, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, hipErrorStreamCaptureUnsupported) \
    X(PK_GPU_LAST_CAPTURE_ERROR, 908, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, hipErrorStreamCaptureWrongThread) \
    X(PK_GPU_CAPTURE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed) \
    X(PK_GPU_DEVICE_POINTER, 3, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER) \
    X(PK_GPU_UNTIMED, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming) \
    X(PK_GPU_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking) \
    X(PK_GPU_SHARED_BYTES, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) \
    X(PK_GPU_STACK_BYTES, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) \
    X(PK_GPU_REGISTERS, 4, CU_FUNC_ATTRIBUTE_NUM_REGS, HIP_FUNC_ATTRIBUTE_NUM_REGS) \
    X(PK_GPU_MAX_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)

/* CUDA's 714 to 718 (a bad stack, instruction, alignment, address space or jump) have no twin in HIP. */
enum { PK_GPU_FIRST_HARDWARE_FAULT = 714 };

/* Device attributes: our name, then CUDA's value and name, then HIP's. */
#define PK_GPU_ATTRIBUTES(X) \
    X(compute_units, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 63, hipDeviceAttributeMultiprocessorCount) \
    X(subgroup_size, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 87, hipDeviceAttributeWarpSize) \
    X(max_group_size, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 56, hipDeviceAttributeMaxThreadsPerBlock) \
    X(resident_items, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 57, \
      hipDeviceAttributeMaxThreadsPerMultiProcessor) \
    X(local_memory, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 74, hipDeviceAttributeMaxSharedMemoryPerBlock)

/* clang-format off */
#define PK_GPU_CALLS(X) \
    X(init, cuInit, hipInit, (unsigned)) \
    X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *)) \
    X(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int, pk_gpu_device)) \
    X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, pk_gpu_device)) \
    X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, pk_gpu_attribute, pk_gpu_device)) \
    X(device_wait, cuCtxSynchronize, hipDeviceSynchronize, (void)) \
    X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (pk_gpu_stream *, unsigned)) \
    X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (pk_gpu_stream)) \
    X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, (pk_gpu_stream)) \
    X(stream_follow, cuStreamWaitEvent, hipStreamWaitEvent, (pk_gpu_stream, pk_gpu_event, unsigned)) \
    X(event_create, cuEventCreate, hipEventCreateWithFlags, (pk_gpu_event *, unsigned)) \
    X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (pk_gpu_event)) \
    X(event_record, cuEventRecord, hipEventRecord, (pk_gpu_event, pk_gpu_stream)) \
    X(event_wait, cuEventSynchronize, hipEventSynchronize, (pk_gpu_event)) \
    X(event_query, cuEventQuery, hipEventQuery, (pk_gpu_event)) \
    X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime, (float *, pk_gpu_event, pk_gpu_event)) \
    X(allocate, cuMemAlloc_v2, hipMalloc, (pk_gpu_address *, size_t)) \
    X(free, cuMemFree_v2, hipFree, (pk_gpu_address)) \
    X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute, \
      (void *, pk_gpu_pointer_attribute, pk_gpu_address)) \
    X(pin, cuMemHostAlloc, hipHostMalloc, (void **, size_t, unsigned)) \
    X(unpin, cuMemFreeHost, hipHostFree, (void *)) \
    X(is_capturing, cuStreamIsCapturing, hipStreamIsCapturing, (pk_gpu_stream, pk_gpu_capture_status *)) \
    X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, \
      (pk_gpu_capture_mode *)) \
    X(write, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, \
      (pk_gpu_address, pk_gpu_host_source, size_t, pk_gpu_stream)) \
    X(read, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *, pk_gpu_address, size_t, pk_gpu_stream)) \
    X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, (pk_gpu_address, pk_gpu_address, size_t, pk_gpu_stream)) \
    X(module_load, cuModuleLoadData, hipModuleLoadData, (pk_gpu_module *, const void *)) \
    X(module_unload, cuModuleUnload, hipModuleUnload, (pk_gpu_module)) \
    X(module_function, cuModuleGetFunction, hipModuleGetFunction, \
      (pk_gpu_function *, pk_gpu_module, const char *)) \
    X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, \
      (int *, pk_gpu_function_attribute, pk_gpu_function)) \
    X(resident_groups, cuOccupancyMaxActiveBlocksPerMultiprocessor, \
      hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, (int *, pk_gpu_function, int, size_t)) \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel, \
      (pk_gpu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, pk_gpu_stream, \
       void **, void **))

/* A driver from before CUDA 11.4 lacks some of these. */
#define PK_GPU_GRAPH_CALLS(X) \
    X(capture_info, cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2, \
      (pk_gpu_stream, pk_gpu_capture_status *, pk_gpu_capture_number *, pk_gpu_graph *, const pk_gpu_graph_node **, \
       size_t *)) \
    X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture, (pk_gpu_stream, pk_gpu_capture_mode)) \
    X(capture_end, cuStreamEndCapture, hipStreamEndCapture, (pk_gpu_stream, pk_gpu_graph *)) \
    X(graph_destroy, cuGraphDestroy, hipGraphDestroy, (pk_gpu_graph)) \
    X(instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags, \
      (pk_gpu_ready_graph *, pk_gpu_graph, unsigned long long)) \
    X(launch, cuGraphLaunch, hipGraphLaunch, (pk_gpu_ready_graph, pk_gpu_stream)) \
    X(destroy, cuGraphExecDestroy, hipGraphExecDestroy, (pk_gpu_ready_graph))

#define PK_RTC_CALLS(X) \
    X(create, nvrtcCreateProgram, hiprtcCreateProgram, \
      (pk_rtc_program *, const char *, const char *, int, pk_rtc_strings, pk_rtc_strings)) \
    X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (pk_rtc_program *)) \
    X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (pk_rtc_program, int, pk_rtc_strings)) \
    X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (pk_rtc_program, size_t *)) \
    X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (pk_rtc_program, char *)) \
    X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (pk_rtc_program, size_t *)) \
    X(code, nvrtcGetCUBIN, hiprtcGetCode, (pk_rtc_program, char *))
/* clang-format on */

#define PK_GPU_CONSTANT(name, value, cuda, hip) name = (value),
enum { PK_GPU_CONSTANTS(PK_GPU_CONSTANT) };

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declarators. */
#define PK_GPU_FIELD(field, cuda, hip, parameters) pk_gpu_result(*field) parameters;
#define PK_RTC_FIELD(field, cuda, hip, parameters) pk_rtc_result(*field) parameters;
#define PK_GPU_ATTRIBUTE_FIELD(field, cuda_value, cuda, hip_value, hip) int field;
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct pk_gpu_calls {
    PK_GPU_CALLS(PK_GPU_FIELD)
} pk_gpu_calls;

typedef struct pk_gpu_graph_calls {
    PK_GPU_GRAPH_CALLS(PK_GPU_FIELD)
} pk_gpu_graph_calls;

typedef struct pk_rtc_calls {
    PK_RTC_CALLS(PK_RTC_FIELD)
} pk_rtc_calls;

typedef struct pk_gpu_attributes {
    PK_GPU_ATTRIBUTES(PK_GPU_ATTRIBUTE_FIELD)
} pk_gpu_attributes;

#endif
