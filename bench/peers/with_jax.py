"""JAX, with each workload under one jit."""

import math
import time
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from peers.expressions import (
    Array,
    Arrays,
    Call,
    Lists,
    Spelling,
    elementwise,
    fused,
    gathers,
    product,
)
from peers.library import TYPES, Formulation, Library
from peers.workload import PRODUCTS, Workload

FEW_ELEMENTS = 1 << 22  # which the host makes sooner than JAX compiles a generator for their shape


def uniform(key: Array, shape: tuple[int, ...], type: str) -> Array:
    if type == "c64":
        real, imaginary = jax.random.split(key)
        return jax.lax.complex(uniform(real, shape, "f32"), uniform(imaginary, shape, "f32"))
    return jax.random.uniform(key, shape, TYPES[type], -0.25, 0.75)


def gather_by_element(block: Array, axes: tuple[int, ...], lists: Arrays) -> Array:
    """For picking columns alone, which XLA does slowly as a gather of whole columns."""
    return block[jnp.arange(block.shape[0], dtype="int32")[:, None], lists[0]]


def bind(function: Any, memories: Arrays, lists: Lists) -> Call:
    return partial(function, memories, lists)


class Jax(Library):
    xp = jnp
    version = str(jax.__version__)

    def __init__(self, ordinal: int | None) -> None:
        super().__init__(ordinal)
        config: Any = jax.config
        config.update("jax_enable_x64", True)
        config.update("jax_default_matmul_precision", "highest")  # or else f32 may be rounded to 10 bits
        config.update("jax_default_device", jax.devices("cpu" if ordinal is None else "gpu")[ordinal or 0])
        self.seed = 0
        self.uniform = jax.jit(uniform, static_argnums=(1, 2))
        self.fused_error = jax.jit(super().error, static_argnums=0)

    def random(self, shape: tuple[int, ...], type: str) -> Array:
        self.seed += 1
        if math.prod(shape) <= FEW_ELEMENTS and type != "c64":
            return jax.device_put(numpy.random.default_rng(self.seed).uniform(-0.25, 0.75, shape).astype(TYPES[type]))
        return self.uniform(jax.random.key(self.seed), shape, type)

    def positions(self, host: Any) -> Array:
        return jax.device_put(host)

    def error(self, w: Workload, result: Array, memories: Arrays, lists: Lists) -> Array:
        return self.fused_error(w, result, memories, lists)

    def formulations(self, w: Workload) -> list[Formulation]:
        spellings: list[Spelling] = [elementwise, product] if w.operation in PRODUCTS else [elementwise]
        matrix = w.inputs[0]
        ways = gathers(w) + ([gather_by_element] if len(w.sizes) == 2 and matrix.listed == (1,) else [])
        compiled = [jax.jit(partial(fused, jnp, w, spelling, gather)) for spelling in spellings for gather in ways]
        return [partial(bind, function) for function in compiled]

    def seconds(self, call: Call, count: int) -> float:
        """JAX has no events, so this is the host's clock, up to the end of the last call."""
        began = time.perf_counter()
        for _ in range(count - 1):
            call()
        call().block_until_ready()
        return time.perf_counter() - began

    def extra_bytes(self, call: Any) -> int | None:
        analysis = call.func.lower(*call.args).compile().memory_analysis()
        return int(analysis.temp_size_in_bytes) if analysis else None

    def free_memory(self) -> None:
        """Its allocator gives nothing back."""
