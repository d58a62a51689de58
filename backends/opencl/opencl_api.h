/* The part of OpenCL 1.2 that we use. It is declared here so that no SDK is needed; tests/vendor checks it
 * against the real headers. */
#ifndef PK_OPENCL_API_H
#define PK_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

#ifndef PK_REAL_VENDOR_TYPES
typedef void *cl_platform_id, *cl_device_id, *cl_context, *cl_command_queue, *cl_mem, *cl_program, *cl_kernel,
    *cl_event;
#endif

#define PK_CL_CONSTANTS(X) \
    X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) \
    X(CL_PROFILING_INFO_NOT_AVAILABLE, -7) \
    X(CL_OUT_OF_RESOURCES, -5) \
    X(CL_OUT_OF_HOST_MEMORY, -6) \
    X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
    X(CL_INVALID_COMMAND_QUEUE, -36) \
    X(CL_INVALID_BUFFER_SIZE, -61) \
    X(CL_COMPLETE, 0) \
    X(CL_PLATFORM_VERSION, 0x0901) \
    X(CL_PLATFORM_NAME, 0x0902) \
    X(CL_DEVICE_TYPE_CPU, 2) \
    X(CL_DEVICE_TYPE_GPU, 4) \
    X(CL_DEVICE_TYPE_ACCELERATOR, 8) \
    X(CL_DEVICE_TYPE, 0x1000) \
    X(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
    X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
    X(CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) \
    X(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) \
    X(CL_DEVICE_MAX_PARAMETER_SIZE, 0x1017) \
    X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101B) \
    X(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F) \
    X(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023) \
    X(CL_DEVICE_NAME, 0x102B) \
    X(CL_DRIVER_VERSION, 0x102D) \
    X(CL_DEVICE_EXTENSIONS, 0x1030) \
    X(CL_DEVICE_PLATFORM, 0x1031) \
    X(CL_DEVICE_PARENT_DEVICE, 0x1042) \
    X(CL_FP_DENORM, 1) \
    X(CL_FP_INF_NAN, 2) \
    X(CL_FP_ROUND_TO_NEAREST, 4) \
    X(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128) \
    X(CL_CONTEXT_PLATFORM, 0x1084) \
    X(CL_QUEUE_PROFILING_ENABLE, 2) \
    X(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) \
    X(CL_QUEUE_CONTEXT, 0x1090) \
    X(CL_QUEUE_DEVICE, 0x1091) \
    X(CL_QUEUE_PROPERTIES, 0x1093) \
    X(CL_MEM_READ_WRITE, 1) \
    X(CL_MEM_WRITE_ONLY, 2) \
    X(CL_MEM_READ_ONLY, 4) \
    X(CL_MEM_ALLOC_HOST_PTR, 16) \
    X(CL_MEM_OBJECT_BUFFER, 0x10F0) \
    X(CL_MEM_TYPE, 0x1100) \
    X(CL_MEM_FLAGS, 0x1101) \
    X(CL_MEM_SIZE, 0x1102) \
    X(CL_MEM_CONTEXT, 0x1106) \
    X(CL_MEM_ASSOCIATED_MEMOBJECT, 0x1107) \
    X(CL_MEM_OFFSET, 0x1108) \
    X(CL_MAP_READ, 1) \
    X(CL_MAP_WRITE, 2) \
    X(CL_PROGRAM_NUM_DEVICES, 0x1162) \
    X(CL_PROGRAM_BINARY_SIZES, 0x1165) \
    X(CL_PROGRAM_BINARIES, 0x1166) \
    X(CL_PROGRAM_BUILD_LOG, 0x1183) \
    X(CL_KERNEL_WORK_GROUP_SIZE, 0x11B0) \
    X(CL_KERNEL_LOCAL_MEM_SIZE, 0x11B2) \
    X(CL_KERNEL_PRIVATE_MEM_SIZE, 0x11B4) \
    X(CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3) \
    X(CL_PROFILING_COMMAND_QUEUED, 0x1280) \
    X(CL_PROFILING_COMMAND_START, 0x1282) \
    X(CL_PROFILING_COMMAND_END, 0x1283)

/* clang-format off */
#define PK_CL_AFTER uint32_t, const cl_event *, cl_event *
#define PK_CL_ANSWER uint32_t, size_t, void *, size_t *
#define PK_CL_CALLS(X) \
    X(int32_t, GetPlatformIDs, (uint32_t, cl_platform_id *, uint32_t *)) \
    X(int32_t, GetPlatformInfo, (cl_platform_id, PK_CL_ANSWER)) \
    X(int32_t, GetDeviceIDs, (cl_platform_id, uint64_t, uint32_t, cl_device_id *, uint32_t *)) \
    X(int32_t, GetDeviceInfo, (cl_device_id, PK_CL_ANSWER)) \
    X(cl_context, CreateContext, (const intptr_t *, uint32_t, const cl_device_id *, \
                                  void (*)(const char *, const void *, size_t, void *), void *, int32_t *)) \
    X(int32_t, RetainContext, (cl_context)) \
    X(int32_t, ReleaseContext, (cl_context)) \
    X(int32_t, GetCommandQueueInfo, (cl_command_queue, PK_CL_ANSWER)) \
    X(cl_command_queue, CreateCommandQueue, (cl_context, cl_device_id, uint64_t, int32_t *)) \
    X(int32_t, ReleaseCommandQueue, (cl_command_queue)) \
    X(int32_t, Flush, (cl_command_queue)) \
    X(int32_t, Finish, (cl_command_queue)) \
    X(int32_t, EnqueueMarkerWithWaitList, (cl_command_queue, PK_CL_AFTER)) \
    X(int32_t, EnqueueBarrierWithWaitList, (cl_command_queue, PK_CL_AFTER)) \
    X(int32_t, WaitForEvents, (uint32_t, const cl_event *)) \
    X(int32_t, GetEventInfo, (cl_event, PK_CL_ANSWER)) \
    X(int32_t, GetEventProfilingInfo, (cl_event, PK_CL_ANSWER)) \
    X(int32_t, RetainEvent, (cl_event)) \
    X(int32_t, ReleaseEvent, (cl_event)) \
    X(cl_mem, CreateBuffer, (cl_context, uint64_t, size_t, void *, int32_t *)) \
    X(int32_t, GetMemObjectInfo, (cl_mem, PK_CL_ANSWER)) \
    X(int32_t, RetainMemObject, (cl_mem)) \
    X(void *, EnqueueMapBuffer, (cl_command_queue, cl_mem, uint32_t, uint64_t, size_t, size_t, PK_CL_AFTER, int32_t *)) \
    X(int32_t, EnqueueUnmapMemObject, (cl_command_queue, cl_mem, void *, PK_CL_AFTER)) \
    X(int32_t, ReleaseMemObject, (cl_mem)) \
    X(int32_t, EnqueueWriteBuffer, (cl_command_queue, cl_mem, uint32_t, size_t, size_t, const void *, PK_CL_AFTER)) \
    X(int32_t, EnqueueReadBuffer, (cl_command_queue, cl_mem, uint32_t, size_t, size_t, void *, PK_CL_AFTER)) \
    X(int32_t, EnqueueCopyBuffer, (cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, PK_CL_AFTER)) \
    X(cl_program, CreateProgramWithSource, (cl_context, uint32_t, const char **, const size_t *, int32_t *)) \
    X(cl_program, CreateProgramWithBinary, (cl_context, uint32_t, const cl_device_id *, const size_t *, \
                                            const unsigned char **, int32_t *, int32_t *)) \
    X(int32_t, GetProgramInfo, (cl_program, PK_CL_ANSWER)) \
    X(int32_t, BuildProgram, (cl_program, uint32_t, const cl_device_id *, const char *, \
                              void (*)(cl_program, void *), void *)) \
    X(int32_t, GetProgramBuildInfo, (cl_program, cl_device_id, PK_CL_ANSWER)) \
    X(int32_t, ReleaseProgram, (cl_program)) \
    X(cl_kernel, CreateKernel, (cl_program, const char *, int32_t *)) \
    X(int32_t, GetKernelWorkGroupInfo, (cl_kernel, cl_device_id, PK_CL_ANSWER)) \
    X(int32_t, SetKernelArg, (cl_kernel, uint32_t, size_t, const void *)) \
    X(int32_t, ReleaseKernel, (cl_kernel)) \
    X(int32_t, EnqueueNDRangeKernel, (cl_command_queue, cl_kernel, uint32_t, const size_t *, const size_t *, \
                                      const size_t *, PK_CL_AFTER))
/* clang-format on */

#define PK_CL_CONSTANT(name, value) PK_##name = (value),
enum { PK_CL_CONSTANTS(PK_CL_CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these arguments are declarators. */
#define PK_CL_FIELD(result, name, parameters) result(*name) parameters;
typedef struct pk_cl_calls {
    PK_CL_CALLS(PK_CL_FIELD)
} pk_cl_calls;

#endif
