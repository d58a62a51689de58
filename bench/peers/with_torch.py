"""PyTorch, eager and through torch.compile."""

import time
from functools import partial
from typing import Any

import torch

from peers.expressions import (
    Array,
    Arrays,
    Call,
    Lists,
    Spelling,
    eager,
    elementwise,
    fused,
    gather_at_once,
    gathers,
    product,
)
from peers.library import TYPES, Formulation, Library
from peers.workload import MAPS, PRODUCTS, Workload


def select_in_turn(block: Array, axes: tuple[int, ...], lists: Arrays) -> Array:
    for axis, positions in zip(axes, lists, strict=True):
        block = block.index_select(axis, positions)
    return block


def select_then_gather(block: Array, axes: tuple[int, ...], lists: Arrays) -> Array:
    block = select_in_turn(block, axes[:-1], lists[:-1])
    positions = lists[-1].reshape([-1 if axis == axes[-1] else 1 for axis in range(block.ndim)])
    return block.gather(axes[-1], positions.expand([-1 if a == axes[-1] else n for a, n in enumerate(block.shape)]))


def map_in_one_call(xp: Any, w: Workload, inputs: Arrays) -> Array:
    out = torch.empty(w.sizes, dtype=inputs[0].dtype, device=inputs[0].device)
    if w.operation == "copy":
        return out.copy_(inputs[0])
    if w.operation == "scale_add":
        return torch.addcmul(inputs[2], inputs[0], inputs[1], out=out)
    return torch.add(inputs[1], inputs[0], alpha=0.5 if w.operation == "axpy" else 1, out=out)


def distance_by_norm(xp: Any, w: Workload, inputs: Arrays) -> Array:
    return torch.linalg.vector_norm(inputs[0] - inputs[1], dim=w.reduced).square()


class Eager(Library):
    xp = torch
    version = str(torch.__version__)

    def __init__(self, ordinal: int | None) -> None:
        super().__init__(ordinal)
        self.device = "cpu" if ordinal is None else f"cuda:{ordinal}"
        if ordinal is not None:
            torch.cuda.set_device(ordinal)
        torch.manual_seed(1)

    def random(self, shape: tuple[int, ...], type: str) -> Array:
        return torch.rand(shape, dtype=getattr(torch, TYPES[type]), device=self.device).sub_(0.25)

    def positions(self, host: Any) -> Array:
        return torch.as_tensor(host, dtype=torch.int64, device=self.device)

    def copy(self, array: Array) -> Array:
        return array.clone()

    def convert(self, array: Array, type: str) -> Array:
        return array.to(getattr(torch, type))

    def formulations(self, w: Workload) -> list[Formulation]:
        spellings: list[Spelling] = [elementwise]
        if w.operation in MAPS:
            spellings = [map_in_one_call]
        elif w.operation in PRODUCTS:
            spellings = [product]
        elif w.operation == "distance":
            spellings.append(distance_by_norm)
        ways = gathers(w) + ([select_in_turn, select_then_gather] if w.inputs[0].listed else [])
        return [partial(eager, torch, w, spelling, gather) for spelling in spellings for gather in ways]

    def seconds(self, call: Call, count: int) -> float:
        if self.is_cpu:
            began = time.perf_counter()
            for _ in range(count):
                call()
            return time.perf_counter() - began
        event: Any = torch.cuda.Event
        start, end = event(enable_timing=True), event(enable_timing=True)
        if count > 1:
            call()  # so that the device is already busy when the clock starts
        start.record()
        for _ in range(count):
            call()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e-3

    def extra_bytes(self, call: Call) -> int | None:
        if self.is_cpu:
            return None
        torch.cuda.reset_peak_memory_stats()
        result = call()
        extra = int(torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated())
        del result
        return extra

    def free_memory(self) -> None:
        if not self.is_cpu:
            torch.cuda.empty_cache()


class Compiled(Eager):
    def __init__(self, ordinal: int | None) -> None:
        super().__init__(ordinal)
        # Every workload is a recompilation of one function.
        config: Any = torch._dynamo.config
        config.cache_size_limit = config.accumulated_cache_size_limit = 1024

    def formulations(self, w: Workload) -> list[Formulation]:
        def whole(memories: Arrays, lists: Lists) -> Array:
            return fused(torch, w, elementwise, gather_at_once, memories, lists).contiguous()

        if w.inputs[0].type == "c64":
            return []  # it generates no code for complex numbers, and falls back on eager calls
        compiled = torch.compile(whole, fullgraph=True, dynamic=False)
        return [lambda memories, lists: partial(compiled, memories, lists)]
