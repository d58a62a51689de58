/* A program that owns its OpenCL context, queue and buffers, and adopts one Polykern call. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "example.h"

static void check(cl_int result) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "an OpenCL call failed with %d\n", result);
        exit(1);
    }
}

/* y = A x, for a column-major A in one buffer, and x and then y in another. */
static void multiply(pk_queue *q, int64_t m, int64_t n, cl_mem matrix, int64_t lda, cl_mem vectors) {
    pk_array *A, *x, *y;
    must(pk_array_wrap(&A, q, PK_F32, PK_SHAPE(m, n), matrix, PK_PARAMS(pk_wrap_params, .leading_dimension = lda)));
    must(pk_array_wrap(&x, q, PK_F32, PK_SHAPE(n), vectors, NULL));
    must(pk_array_wrap(&y, q, PK_F32, PK_SHAPE(m), vectors, PK_PARAMS(pk_wrap_params, .offset = n * sizeof(float))));
    must(pk_matvec(q, y, A, x, NULL));
    pk_array_release(A), pk_array_release(x), pk_array_release(y);
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int result;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    check(result);
    cl_command_queue stream = clCreateCommandQueue(context, device, 0, &result);
    check(result);
    float a[] = {1, 2, NAN, 3, 4, NAN, 5, 6, NAN}, v[] = {1, 10, 100, 0, 0};
    cl_mem matrix = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof a, a, &result);
    check(result);
    cl_mem whole = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, &result);
    check(result);
    cl_mem vectors =
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){2048, sizeof v}, &result);
    check(result);

    pk_queue *q;
    must(pk_queue_wrap(&q, "opencl", stream, NULL));
    check(clEnqueueWriteBuffer(stream, whole, CL_FALSE, 2048, sizeof v, v, 0, NULL, NULL));
    multiply(q, 2, 3, matrix, 3, vectors);
    check(clEnqueueReadBuffer(stream, whole, CL_TRUE, 2048, sizeof v, v, 0, NULL, NULL));
    printf("%g %g\n", v[3], v[4]);

    pk_queue_release(q);
    check(clReleaseMemObject(vectors) || clReleaseMemObject(whole) || clReleaseMemObject(matrix));
    check(clReleaseCommandQueue(stream) || clReleaseContext(context));
    return 0;
}
