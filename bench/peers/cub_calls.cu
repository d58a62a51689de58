#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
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

struct is_positive {
    __device__ bool operator()(float x) const {
        return x > 0;
    }
};

template <class T> cudaError_t scan_or_sort(cub_request *r, int count, cudaStream_t stream) {
    const T *x = static_cast<const T *>(r->x);
    T *z = static_cast<T *>(r->z);
    return r->routine == CUB_SCAN
               ? cub::DeviceScan::InclusiveSum(r->scratch, r->scratch_bytes, x, z, count, stream)
               : cub::DeviceRadixSort::SortKeys(r->scratch, r->scratch_bytes, x, z, count, 0, 8 * sizeof(T), stream);
}

} // namespace

extern "C" int call_cub(cub_request *r) {
    if (!r->scratch)
        if (const cudaError_t error = cudaSetDevice(r->ordinal))
            return error;
    const auto stream = static_cast<cudaStream_t>(r->stream);
    const int count = static_cast<int>(r->count), segments = static_cast<int>(r->segments);
    const auto numbers = thrust::make_counting_iterator(0);
    const auto starts = thrust::make_transform_iterator(numbers, segment_start{count / segments});
    const float *x = static_cast<const float *>(r->x), *y = static_cast<const float *>(r->y);
    float *z = static_cast<float *>(r->z);
    size_t &bytes = r->scratch_bytes;
    switch (r->routine) {
    case CUB_AXPY:
        return cub::DeviceTransform::Transform(r->scratch, bytes, cuda::std::make_tuple(x, y), z, count, axpy{},
                                               stream);
    case CUB_SUM: return cub::DeviceReduce::Sum(r->scratch, bytes, x, z, count, stream);
    case CUB_ARGMAX:
        return cub::DeviceReduce::ArgMax(r->scratch, bytes, x, r->largest, static_cast<int64_t *>(r->z), count, stream);
    case CUB_DISTANCE:
        return cub::DeviceReduce::TransformReduce(
            r->scratch, bytes, numbers, z, count / 4, cuda::std::plus<float>{},
            squared_distance{reinterpret_cast<const float4 *>(x), reinterpret_cast<const float4 *>(y)}, 0.0f, stream);
    case CUB_SEGMENT_SUMS:
        return cub::DeviceSegmentedReduce::Sum(r->scratch, bytes, x, z, segments, starts, starts + 1, stream);
    case CUB_SELECT:
        return cub::DeviceSelect::FlaggedIf(r->scratch, bytes, numbers, x, static_cast<int *>(r->z), r->moved, count,
                                            is_positive{}, stream);
    case CUB_SCAN:
    case CUB_SORT:
        if (r->values)
            return cub::DeviceRadixSort::SortPairs(r->scratch, bytes, x, z, r->values, r->moved, count, 0, 32, stream);
        return r->is_double ? scan_or_sort<double>(r, count, stream) : scan_or_sort<float>(r, count, stream);
    case CUB_SEGMENT_SORTS:
        return cub::DeviceSegmentedSort::StableSortKeys(r->scratch, bytes, x, z, count, segments, starts, starts + 1,
                                                        stream);
    }
    return cudaErrorInvalidValue;
}
