// The examples' kernels as a CUDA programmer would write them: the same algorithms, on dense f32 with int indices.
// Every kernel takes an output, two inputs and a size.

#define KERNEL(name, Out, In) \
    extern "C" __global__ void name(Out *__restrict__ out, const In *__restrict__ a, const In *__restrict__ b, int n)

KERNEL(blur, float, float) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = 0.75f * a[i] + 0.25f * ((a[max(i - 1, 0)] + a[min(i + 1, n - 1)]) / 2);
}

KERNEL(matvec, float, float) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sum = 0;
    for (int j = 0; j < n; j++)
        sum += a[i * n + j] * b[j];
    out[i] = sum;
}

KERNEL(histogram, unsigned, unsigned char) {
    __shared__ unsigned bins[256];
    for (int k = threadIdx.x; k < 256; k += blockDim.x)
        bins[k] = 0;
    __syncthreads();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&bins[a[i]], 1);
    __syncthreads();
    for (int k = threadIdx.x; k < 256; k += blockDim.x)
        atomicAdd(&out[k], bins[k]);
}

KERNEL(transpose, float, float) {
    __shared__ float tile[16][17];
    const int row = blockIdx.y * 16, col = blockIdx.x * 16, r = threadIdx.y, c = threadIdx.x;
    if (row + r < n && col + c < n)
        tile[r][c] = a[(row + r) * n + col + c];
    __syncthreads();
    if (col + r < n && row + c < n)
        out[(col + r) * n + row + c] = tile[c][r];
}

KERNEL(several, float, float) {
    __shared__ float tile[32][33];
    const int top = blockIdx.y * 32, left = blockIdx.x * 32, c = threadIdx.x;
#pragma unroll
    for (int k = 0; k < 8; k++) {
        const int r = k * 4 + threadIdx.y;
        if (top + r < n && left + c < n)
            tile[r][c] = a[(top + r) * n + left + c];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; k++) {
        const int r = k * 4 + threadIdx.y;
        if (left + r < n && top + c < n)
            out[(left + r) * n + top + c] = tile[c][r];
    }
}

KERNEL(count_in_groups, unsigned, unsigned char) {
    __shared__ unsigned own[256];
    for (int k = threadIdx.x; k < 256; k += blockDim.x)
        own[k] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&own[a[i]], 1);
    __syncthreads();
    for (int k = threadIdx.x; k < 256; k += blockDim.x)
        atomicAdd(&out[k], own[k]);
}

static __device__ float warp_sum(float x) {
    for (int distance = 16; distance > 0; distance /= 2)
        x += __shfl_down_sync(0xffffffffu, x, distance);
    return x;
}

KERNEL(dot_by_group, float, float) {
    __shared__ float sums[32];
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += a[i] * b[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32)
        sum = warp_sum(threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        atomicAdd(out, sum);
}

KERNEL(heat, float, float) {
    const int k = blockIdx.x * blockDim.x + threadIdx.x + 1, j = blockIdx.y * blockDim.y + threadIdx.y + 1;
    const int i = blockIdx.z * blockDim.z + threadIdx.z + 1, at = (i * n + j) * n + k;
    if (i >= n - 1 || j >= n - 1 || k >= n - 1)
        return;
    const float around = a[at - n * n] + a[at + n * n] + a[at - n] + a[at + n] + a[at - 1] + a[at + 1];
    out[at] = a[at] + 0.25f * (around - 6 * a[at]);
}

KERNEL(accelerate, float3, float4) {
    extern __shared__ float4 near[];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 own = a[min(i, n - 1)];
    float3 total = {0, 0, 0};
    for (int first = 0; first < n; first += blockDim.x) {
        const int other = first + threadIdx.x;
        near[threadIdx.x] = other < n ? a[other] : make_float4(0, 0, 0, 0);
        __syncthreads();
#pragma unroll 8
        for (int k = 0; k < blockDim.x; k++) {
            const float4 by = near[k];
            const float x = by.x - own.x, y = by.y - own.y, z = by.z - own.z;
            const float nearness = rsqrtf(x * x + y * y + z * z + 0.25f);
            const float strength = by.w * nearness * nearness * nearness;
            total.x += x * strength, total.y += y * strength, total.z += z * strength;
        }
        __syncthreads();
    }
    if (i < n)
        out[i].x += 0.25f * total.x, out[i].y += 0.25f * total.y, out[i].z += 0.25f * total.z;
}

KERNEL(matmul, float, float) {
    __shared__ float left[16][16], right[16][16];
    const int r = threadIdx.y, c = threadIdx.x, i = blockIdx.y * 16 + r, j = blockIdx.x * 16 + c;
    float total = 0;
    for (int first = 0; first < n; first += 16) {
        left[r][c] = i < n && first + c < n ? a[i * n + first + c] : 0;
        right[r][c] = first + r < n && j < n ? b[(first + r) * n + j] : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
            total += left[r][k] * right[k][c];
        __syncthreads();
    }
    if (i < n && j < n)
        out[i * n + j] = total;
}
