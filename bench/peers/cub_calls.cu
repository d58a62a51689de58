#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "bench/peers/cub_calls.h"

namespace {

struct axpy {
    __device__ float operator()(float x, float y) const {
        return 0.5f * x + y;
    }
};

/* CUB widens its loads only for a single plain pointer, so this takes four elements at a time by itself. */
struct squared_distance {
    const float4 *x, *y;
    __device__ float operator()(int i) const {
        const float4 a = x[i], b = y[i], d = {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
        return d.x * d.x + d.y * d.y + d.z * d.z + d.w * d.w;
    }
};

struct segment_start {
    int length;
    __host__ __device__ int operator()(int segment) const {
        return segment * length;
    }
};

} // namespace

extern "C" int call_cub(cub_request *r) {
    if (!r->scratch)
        if (const cudaError_t error = cudaSetDevice(r->ordinal))
            return error;
    const auto stream = static_cast<cudaStream_t>(r->stream);
    const int count = static_cast<int>(r->count), segments = static_cast<int>(r->segments);
    const auto numbers = thrust::make_counting_iterator(0);
    const auto starts = thrust::make_transform_iterator(numbers, segment_start{count / segments});
    float *z = static_cast<float *>(r->z);
    size_t &bytes = r->scratch_bytes;
    switch (r->routine) {
    case CUB_AXPY:
        return cub::DeviceTransform::Transform(r->scratch, bytes, cuda::std::make_tuple(r->x, r->y), z, count, axpy{},
                                               stream);
    case CUB_SUM: return cub::DeviceReduce::Sum(r->scratch, bytes, r->x, z, count, stream);
    case CUB_ARGMAX:
        return cub::DeviceReduce::ArgMax(r->scratch, bytes, r->x, r->largest, static_cast<int64_t *>(r->z), count,
                                         stream);
    case CUB_DISTANCE:
        return cub::DeviceReduce::TransformReduce(
            r->scratch, bytes, numbers, z, count / 4, cuda::std::plus<float>{},
            squared_distance{reinterpret_cast<const float4 *>(r->x), reinterpret_cast<const float4 *>(r->y)}, 0.0f,
            stream);
    case CUB_SEGMENT_SUMS:
        return cub::DeviceSegmentedReduce::Sum(r->scratch, bytes, r->x, z, segments, starts, starts + 1, stream);
    }
    return cudaErrorInvalidValue;
}
