"""CuPy, whose users fuse an expression by writing it as an elementwise or a reduction kernel."""

from functools import partial
from typing import Any

import cupy

from peers.expressions import Array, Arrays, Call, Spelling, eager, elementwise, gathers, product
from peers.library import TYPES, Formulation, Library
from peers.workload import MAPS, PRODUCTS, Workload

MAP_KERNELS = {
    "copy": cupy.ElementwiseKernel("T x", "T z", "z = x", "bench_copy"),
    "add": cupy.ElementwiseKernel("T x, T y", "T z", "z = x + y", "bench_add"),
    "axpy": cupy.ElementwiseKernel("T x, T y", "T z", "z = T(0.5) * x + y", "bench_axpy"),
    "scale_add": cupy.ElementwiseKernel("T x, T y, T w", "T z", "z = x * y + w", "bench_scale_add"),
}
SQUARED_DIFFERENCE = cupy.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "bench_squared_difference")


def map_by_kernel(xp: Any, w: Workload, inputs: Arrays) -> Array:
    return MAP_KERNELS[w.operation](*inputs, cupy.empty(w.sizes, inputs[0].dtype))


def distance_by_kernel(xp: Any, w: Workload, inputs: Arrays) -> Array:
    """A reduction kernel would fuse the whole, but gives each result only one group of threads."""
    return cupy.sum(SQUARED_DIFFERENCE(*inputs), w.reduced)


class CuPy(Library):
    xp = cupy
    version = str(cupy.__version__)

    def __init__(self, ordinal: int | None) -> None:
        super().__init__(ordinal)
        cupy.cuda.Device(ordinal).use()
        self.generator = cupy.random.RandomState(1)

    def random(self, shape: tuple[int, ...], type: str) -> Array:
        if type == "c64":
            return self.random((*shape, 2), "f32").view(cupy.complex64).reshape(shape)
        numbers = self.generator.random_sample(shape, cupy.float64 if type == "f64" else cupy.float32)
        numbers -= 0.25
        return numbers.astype(TYPES[type], copy=False)

    def positions(self, host: Any) -> Array:
        return cupy.asarray(host)

    def formulations(self, w: Workload) -> list[Formulation]:
        spelling: Spelling = elementwise
        if w.operation in MAPS:
            spelling = map_by_kernel
        elif w.operation in PRODUCTS:
            spelling = product
        elif w.operation == "distance":
            spelling = distance_by_kernel
        return [partial(eager, cupy, w, spelling, gather) for gather in gathers(w)]

    def seconds(self, call: Call, count: int) -> float:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        if count > 1:
            call()  # so that the device is already busy when the clock starts
        start.record()
        for _ in range(count):
            call()
        end.record()
        end.synchronize()
        return float(cupy.cuda.get_elapsed_time(start, end)) * 1e-3

    def extra_bytes(self, call: Call) -> int | None:
        pool = cupy.cuda.MemoryPool()
        with cupy.cuda.using_allocator(pool.malloc):
            result = call()
        cupy.cuda.Device().synchronize()
        return max(0, int(pool.total_bytes() - result.data.mem.size))

    def free_memory(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()
