"""What a Python library must supply to be measured."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from peers.expressions import (
    Array,
    Arrays,
    Call,
    Lists,
    elementwise,
    gather_at_once,
    views,
)
from peers.workload import Operand, Workload

# One way to write a workload: from the inputs' memories and lists, to a call that returns a new, row-major result.
Formulation = Callable[[Arrays, Lists], Call]

TYPES = {"f16": "float16", "f32": "float32", "f64": "float64", "c64": "complex64", "i32": "int32", "i64": "int64"}


class Library(ABC):
    xp: Any
    version: str

    def __init__(self, ordinal: int | None) -> None:
        """For the GPU with this ordinal, or for the CPU."""
        self.is_cpu = ordinal is None

    @abstractmethod
    def random(self, shape: tuple[int, ...], type: str) -> Array:
        """Numbers from -0.25 to 0.75, made on the device."""

    @abstractmethod
    def positions(self, host: Any) -> Array: ...

    @abstractmethod
    def formulations(self, w: Workload) -> list[Formulation]: ...

    @abstractmethod
    def seconds(self, call: Call, count: int) -> float:
        """The time of `count` calls."""

    @abstractmethod
    def extra_bytes(self, call: Call) -> int | None:
        """What a call takes beyond its operands and its result, if the library tells."""

    @abstractmethod
    def free_memory(self) -> None:
        """Leaves the device's memory to the other processes, as far as the library can."""

    def copy(self, array: Array) -> Array:
        return array.copy()

    def convert(self, array: Array, type: str) -> Array:
        return array.astype(getattr(self.xp, type))

    def error(self, w: Workload, result: Array, memories: Arrays, lists: Lists) -> Array:
        """The relative distance from the same work done in f64."""
        xp = self.xp
        wide = "complex128" if w.inputs[0].type == "c64" else "float64"
        inputs = [self.convert(a, wide) for a in views(xp, w, memories, lists, gather_at_once)]
        expected = self.convert(elementwise(xp, w, inputs), wide).reshape(result.shape)
        return xp.sqrt(xp.sum(xp.abs(result - expected) ** 2) / (xp.sum(xp.abs(expected) ** 2) + 1e-300))


def memory_shape(o: Operand) -> tuple[int, ...]:
    """That of the block, unless something comes before it."""
    return (o.offset + math.prod(o.stored),) if o.offset else o.stored
